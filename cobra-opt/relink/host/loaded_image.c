#include "cobra-opt/relink/host/loaded_image.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

static const cobra_version_list *version_list_of(const cobra_loaded_image *loaded) {
    return &loaded->session->host->control->version_list;
}

static bool read_version(cobra_loaded_image *loaded, cobra_version *version, cobra_error *error) {
    uint64_t table = version->listed.table;
    if (!cobra_loaded_copy(loaded, COBRA_ASK_READ, table, &version->table, sizeof version->table,
                           error))
        return false;
    uint64_t count = version->table.entry_count;
    bool is_sound = count <= COBRA_MOST_REGIONS;
    if (is_sound && !cobra_loaded_copy(loaded, COBRA_ASK_READ, table + sizeof version->table,
                                       version->entries, count * sizeof *version->entries, error))
        return false;
    cobra_region_set *own = &version->selection;
    for (; is_sound && own->count < count; own->count++) {
        own->regions[own->count] =
            cobra_region_at(&loaded->image, version->entries[own->count].body);
        is_sound = own->regions[own->count] != COBRA_NO_REGION;
    }
    return is_sound ||
           cobra_fail(error,
                      "%s: a version that is loaded was built for other code; restart the program",
                      loaded->image.path);
}

bool cobra_loaded_catch_up(cobra_loaded_image *loaded, cobra_error *error) {
    for (uint32_t i = 0; i < version_list_of(loaded)->version_count && i < COBRA_MOST_VERSIONS;
         i++) {
        cobra_listed_version listed = version_list_of(loaded)->versions[i];
        if (loaded->versions[i] || listed.token != loaded->image.token)
            continue;
        cobra_version *version = xcalloc(1, sizeof *version);
        version->index = i;
        version->listed = listed;
        if (!read_version(loaded, version, error)) {
            free(version);
            return false;
        }
        loaded->versions[i] = version;
    }
    return true;
}

void cobra_loaded_close(cobra_loaded_image *loaded) {
    for (int i = 0; i < COBRA_MOST_VERSIONS; i++)
        free(loaded->versions[i]);
    free(loaded->package_folder);
    cobra_relink_image_close(&loaded->image);
}

static uint32_t region_of_code(const cobra_version *version, uint64_t address) {
    uint32_t region = COBRA_NO_REGION;
    uint64_t nearest = 0;
    for (uint32_t i = 0; i < version->selection.count; i++) {
        if (version->entries[i].code <= address && version->entries[i].code > nearest) {
            nearest = version->entries[i].code;
            region = version->selection.regions[i];
        }
    }
    return region;
}

uint32_t cobra_loaded_region_at(const cobra_loaded_image *loaded, uint64_t address) {
    for (int i = 0; i < COBRA_MOST_VERSIONS; i++) {
        const cobra_version *version = loaded->versions[i];
        if (version && address - version->listed.start < version->listed.code_size)
            return region_of_code(version, address);
    }
    return cobra_region_at(&loaded->image, address);
}

const cobra_version *cobra_loaded_settled(const cobra_loaded_image *loaded) {
    for (int i = 0; i < COBRA_MOST_IMAGES; i++) {
        cobra_listed_image listed = version_list_of(loaded)->images[i];
        if (listed.token == loaded->image.token && listed.settled < COBRA_MOST_VERSIONS)
            return loaded->versions[listed.settled];
    }
    return NULL;
}

bool cobra_loaded_ask(cobra_loaded_image *loaded, cobra_request_kind kind,
                      const cobra_version *version, cobra_error *error) {
    cobra_request request = {kind, version ? version->index : COBRA_BASE_CODE,
                             .token = loaded->image.token};
    return cobra_host_ask(loaded->session->host, request, error);
}

bool cobra_loaded_copy(cobra_loaded_image *loaded, cobra_request_kind kind, uint64_t address,
                       void *words, size_t size, cobra_error *error) {
    return cobra_host_copy(loaded->session->host, kind, loaded->image.token, address, words, size,
                           error);
}

uint64_t *cobra_loaded_resolve(cobra_loaded_image *loaded, const cobra_region *region,
                               cobra_error *error) {
    uint32_t count = region->record->reference_count, cell_count = 0;
    uint64_t *addresses = xcalloc(2UL * count, sizeof *addresses), *cells = addresses + count;
    for (uint32_t i = 0; i < count; i++) {
        addresses[i] = region->origin + region->references[i].offset;
        if (region->references[i].kind == COBRA_REFERENCE_CELL)
            cells[cell_count++] = addresses[i];
    }
    if (!cobra_loaded_copy(loaded, COBRA_ASK_GATHER, 0, cells, cell_count * sizeof *cells, error)) {
        free(addresses);
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++)
        if (region->references[i].kind == COBRA_REFERENCE_CELL)
            addresses[i] = *cells++;
    return addresses;
}
