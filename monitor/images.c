#include "monitor/images.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "profile/format/file_header.h"
#include "profile/format/format_limits.h"
#include "profile/format/live_layout.h"
#include "profile/units/unit_slots.h"
#include "support/input_file.h"

void cobra_images_free(cobra_known_image *images) {
    for (cobra_known_image *image; (image = images); free(image)) {
        images = image->next;
        for (size_t i = 0; i < image->function_count; i++)
            cobra_numbering_free(image->functions[i].numbering);
        for (size_t i = 0; i < image->unit_count; i++)
            cobra_unit_free((cobra_unit *)image->units[i].unit);
        free(image->functions);
        free(image->units);
    }
}

static cobra_unit *read_unit(const cobra_input_file *file, uint64_t offset,
                             cobra_unit_header *header) {
    cobra_error error;
    if (!cobra_input_read(file, offset, header, sizeof *header, &error) ||
        header->size > COBRA_MAX_UNIT_BYTES || header->size > file->size - offset)
        return NULL;
    uint8_t *bytes = malloc(header->size + 1UL);
    bool ok = bytes && cobra_input_read(file, offset, bytes, header->size, &error);
    cobra_unit *unit = ok ? cobra_unit_decode(bytes, header->size, &error) : NULL;
    free(bytes);
    return unit;
}

static bool read_units(cobra_known_image *image, const cobra_input_file *file) {
    cobra_error error;
    cobra_units_header all;
    if (!cobra_input_check_header(file, COBRA_UNITS_MAGIC, &error) ||
        !cobra_input_read(file, 0, &all, sizeof all, &error) || all.unit_count > COBRA_MAX_UNITS ||
        !(image->units = calloc(all.unit_count + 1, sizeof *image->units)))
        return false;
    for (uint64_t offset = sizeof all; image->unit_count < all.unit_count;) {
        cobra_unit_header header;
        const cobra_unit *unit = read_unit(file, offset, &header);
        if (!unit)
            return false;
        image->units[image->unit_count++] =
            (cobra_known_unit){.unit = unit,
                               .checksum = header.checksum,
                               .first_counter = image->counter_count,
                               .first_table = image->table_count};
        image->key = cobra_key_add(image->key, header.checksum);
        image->counter_count += header.counter_count;
        image->table_count += header.table_count;
        offset += header.size;
    }
    return image->counter_count + image->table_count <= COBRA_MAX_IMAGE_SLOTS;
}

static bool list_functions(cobra_known_image *image) {
    size_t count = 0;
    for (size_t i = 0; i < image->unit_count; i++)
        count += image->units[i].unit->function_count;
    if (!(image->functions = calloc(count + 1, sizeof *image->functions)))
        return false;
    for (const cobra_known_unit *unit = image->units; unit->unit; unit++) {
        cobra_known_function next = {unit->unit->functions, unit, unit->first_counter,
                                     unit->first_table, NULL};
        for (uint32_t i = 0; i < unit->unit->function_count; i++, next.function++) {
            image->functions[image->function_count++] = next;
            cobra_slot_totals slots = cobra_unit_slot_totals(
                &(cobra_unit){.function_count = 1, .functions = next.function});
            next.first_counter += slots.counters;
            next.first_table += slots.tables;
        }
    }
    return true;
}

static cobra_known_image *read_image(int folder, uint64_t key) {
    char name[sizeof key * 2 + sizeof COBRA_UNITS_SUFFIX];
    snprintf(name, sizeof name, "%016" PRIx64 COBRA_UNITS_SUFFIX, key);
    cobra_error error;
    cobra_input_file file;
    if (!cobra_input_open(&file, folder, name, O_NOFOLLOW, &error))
        return NULL;
    cobra_known_image *image = calloc(1, sizeof *image);
    bool ok = image && read_units(image, &file) && image->key == key && list_functions(image);
    cobra_input_close(&file);
    if (!ok)
        cobra_images_free(image);
    return ok ? image : NULL;
}

cobra_known_image *cobra_images_get(cobra_known_image **images, int folder, uint64_t key) {
    while (*images && (*images)->key != key)
        images = &(*images)->next;
    if (!*images)
        *images = read_image(folder, key);
    return *images;
}

/* The last function that starts at or before the slot. */
static cobra_known_function *owner(const cobra_known_image *image, uint64_t slot, bool is_table) {
    size_t low = 0, high = image->function_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        const cobra_known_function *known = &image->functions[middle];
        *((is_table ? known->first_table : known->first_counter) <= slot ? &low : &high) = middle;
    }
    return &image->functions[low];
}

cobra_known_function *cobra_image_counter_owner(const cobra_known_image *image, uint64_t counter) {
    return owner(image, counter, false);
}

cobra_known_function *cobra_image_table_owner(const cobra_known_image *image, uint64_t table) {
    return owner(image, table, true);
}

uint32_t cobra_known_function_key(const cobra_known_function *known, uint64_t index) {
    return (uint32_t)XXH3_64bits_withSeed(&index, sizeof index, known->function->id);
}
