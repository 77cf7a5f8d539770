/* The entry points of one linked image: registers its units, and attaches threads to them. */
#include <pthread.h>
#include <unistd.h>

#include "runtime/core/blocks.h"
#include "runtime/core/files.h"
#include "runtime/core/folder.h"
#include "runtime/core/text.h"
#include "runtime/core/watch.h"

#define DEFAULT_FOLDER "cobra-profile"

#define FIRST_UNIT COBRA_PASTE(__start_, COBRA_UNIT_SECTION)
#define UNITS_END COBRA_PASTE(__stop_, COBRA_UNIT_SECTION)
extern cobra_unit_descriptor FIRST_UNIT[] __attribute__((visibility("hidden")));
extern cobra_unit_descriptor UNITS_END[] __attribute__((visibility("hidden")));

/* Non-null if the program links the API. */
void cobra_reset(void) __attribute__((weak, visibility("default")));
int cobra_snapshot(const char *path) __attribute__((weak, visibility("default")));

static cobra_image *this_image;

/* Holds what is counted before libc is ready, until the image is registered. */
static uint64_t *early_counters;

/* Gives each unit its place in a block, and sums them up in `image`. */
static void survey_units(cobra_image *image) {
    image->key = image->counter_count = image->table_count = image->cell_count = 0;
    image->units_size = sizeof(cobra_units_header);
    image->folder = DEFAULT_FOLDER;
    for (cobra_unit_descriptor *unit = FIRST_UNIT; unit != UNITS_END; unit++) {
        unit->first_counter = image->counter_count;
        unit->first_table = image->table_count;
        image->key = cobra_key_add(image->key, unit->description->checksum);
        image->counter_count += unit->description->counter_count;
        image->table_count += unit->description->table_count;
        if (image->cell_count < unit->description->cell_count)
            image->cell_count = unit->description->cell_count;
        image->units_size += unit->description->size;
        if (unit->folder[0])
            image->folder = unit->folder;
    }
}

static const cobra_units_header *gather_descriptions(const cobra_image *image) {
    cobra_units_header *header = cobra_os_memory(NULL, image->units_size);
    header->file = (cobra_file_header){COBRA_UNITS_MAGIC, COBRA_FORMAT_MAJOR, COBRA_FORMAT_MINOR};
    header->key = image->key;
    uint64_t *next = (uint64_t *)(header + 1);
    for (const cobra_unit_descriptor *unit = FIRST_UNIT; unit != UNITS_END; unit++) {
        const uint64_t *words = (const uint64_t *)unit->description;
        for (size_t i = 0; i < unit->description->size / sizeof *words; i++)
            *next++ = words[i];
        header->unit_count++;
    }
    return header;
}

/* The record must outlive the image. Mapping an earlier run's file spares the copy. */
static const cobra_units_header *keep_descriptions(cobra_process *process,
                                                   const cobra_image *image) {
    const cobra_units_header *units = NULL;
    int folder = cobra_folder_open(process, image->folder);
    if (folder >= 0) {
        units = cobra_files_map_units(folder, image);
        COBRA_OS(SYS_close, folder);
    }
    return units ? units : gather_descriptions(image);
}

static cobra_image *find_or_add_image(cobra_process *process) {
    cobra_image wanted;
    survey_units(&wanted);
    const char *folder = process->chosen_folder ? process->chosen_folder : wanted.folder;
    for (cobra_image *image = process->images; image; image = image->next)
        if (image->key == wanted.key && cobra_text_equal(image->folder, folder))
            return image;

    cobra_image *image = cobra_process_allocate(process, sizeof *image);
    survey_units(image);
    size_t used = sizeof(cobra_block_header) + cobra_image_word_count(image) * sizeof(uint64_t) +
                  sizeof(cobra_block_tail);
    image->block_size = (used + process->page_size - 1) & -process->page_size;
    image->folder = cobra_process_copy(process, folder);
    image->units = keep_descriptions(process, image);
    image->next = process->images;
    __atomic_store_n(&process->images, image, __ATOMIC_RELEASE);
    return image;
}

static void offer_to_monitor(cobra_process *process) {
    for (const cobra_unit_descriptor *unit = FIRST_UNIT; unit != UNITS_END; unit++) {
        if (unit->flags & COBRA_UNIT_WANTS_MONITOR) {
            cobra_watch_image(process, this_image, unit->monitor);
            return;
        }
    }
}

static void register_image(cobra_process *process) {
    process->keeps_baselines |= cobra_reset || cobra_snapshot;
    this_image = find_or_add_image(process);
    offer_to_monitor(process);
    /* Taken now, while the process still has its privileges. */
    uint64_t *counters = cobra_block_counters(cobra_block_of_this_thread(process, this_image));
    for (size_t i = 0; early_counters && i < this_image->counter_count; i++)
        if (early_counters[i])
            counters[i] += early_counters[i];
}

/* Every image registers this, since any may be unloaded. The first to run serves them all. */
static void after_fork_in_child(void) {
    cobra_process *process = cobra_process_get();
    /* Linux before 4.14, and some emulators, leave the sentinel as it was. */
    if (process->pid != COBRA_OS(SYS_getpid)) {
        process->sentinel->is_current = false;
        atomic_store(&process->sentinel->lock, 0);
    }
    cobra_process_unlock(process, cobra_blocks_lock(process));
}

void COBRA_START(void) {
    static bool has_started;
    if (has_started)
        return;
    has_started = true;
    cobra_process *process = cobra_process_get();
    uint64_t signal_mask = cobra_blocks_lock(process);
    if (!this_image)
        register_image(process);
    cobra_process_unlock(process, signal_mask);
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

/* For code that the loader runs: the host's malloc, .preinit_array, an ifunc resolver's callee. */
static uint64_t *attach_early(const cobra_unit_descriptor *unit, cobra_thread_state *state) {
    if (unit->description->cell_count && !state->cells) /* these are not kept */
        state->cells = cobra_os_memory(NULL, unit->description->cell_count * sizeof(cobra_cell));
    if (!early_counters) {
        cobra_image layout;
        survey_units(&layout);
        early_counters = cobra_os_memory(NULL, layout.counter_count * sizeof(uint64_t));
    }
    return early_counters + unit->first_counter;
}

uint64_t *COBRA_ATTACH(cobra_unit_descriptor *unit, cobra_thread_state *state) {
    if (!this_image && !environ)
        return attach_early(unit, state);
    cobra_process *process = cobra_process_get();
    uint64_t signal_mask = cobra_blocks_lock(process);
    if (!this_image)
        register_image(process);
    cobra_block *block = cobra_block_of_this_thread(process, this_image);
    uint64_t *counters = cobra_block_counters(block);
    state->first_table = (uint32_t)unit->first_table;
    state->recent = this_image->watch ? &cobra_block_tail_of(this_image, block)->values : NULL;
    state->tables = (cobra_value_table *)(counters + this_image->counter_count) + unit->first_table;
    state->cells = block->cells;
    state->block = block;
    state->counters = counters + unit->first_counter;
    cobra_process_unlock(process, signal_mask);
    return state->counters;
}
