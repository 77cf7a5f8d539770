/* The entry points of one image: picks the samples, and finds their strides. A handler may come
 * between any two steps here. That can spoil a sample, but no more. */
#include <sys/mman.h>

#include "runtime/core/blocks.h"
#include "runtime/core/small_values.h"
#include "runtime/memory/lines.h"

_Static_assert(sizeof(cobra_memory_thread) <= COBRA_IMAGE_STATE_SIZE, "the area has room");

/* The mean gap between samples starts narrow, so that a short run is sampled well. At its widest a
 * sample's 300 ns or so are spread over 8,192 accesses. */
enum { NARROWEST_GAP = 64, SAMPLES_PER_STEP = 8, WIDEST_GAP = 8192 };

/* Every access takes the slow path while a stride is sought, so only loops this short show one. */
#define LONGEST_SEARCH 48

#define SECTION_EDGE(edge) COBRA_PASTE(edge, COBRA_UNIT_SECTION)
extern const cobra_unit_descriptor SECTION_EDGE(__start_)[] __attribute__((visibility("hidden"))),
    SECTION_EDGE(__stop_)[] __attribute__((visibility("hidden")));

/* What all images share. */
typedef struct cobra_memory_model {
    cobra_lines *lines;
    cobra_sums *sums; /* of each image that was ever loaded */
} cobra_memory_model;

static int8_t nothing_watched[COBRA_FILTER_SIZE];
const int8_t *COBRA_MEMORY_FILTER = nothing_watched;

static cobra_lines *lines;
static const cobra_sums *sums; /* NULL until the image has started, or if it has no file */

static uint32_t number_this_thread(void) {
    const void *self = __builtin_thread_pointer();
    uint32_t number = 0;
    for (; number < COBRA_LAST_THREAD_NUMBER; number++) {
        const void *owner = NULL;
        if (__atomic_compare_exchange_n(&lines->threads[number], &owner, self, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
            owner == self)
            break;
    }
    return number;
}

static const cobra_image *find_image(const cobra_process *process) {
    uint64_t key = 0;
    for (const cobra_unit_descriptor *unit = SECTION_EDGE(__start_); unit != SECTION_EDGE(__stop_);
         unit++)
        key = cobra_key_add(key, unit->description->checksum);
    const cobra_image *image = process->images;
    while (image && image->key != key)
        image = image->next;
    return image;
}

static cobra_memory_model *find_model(cobra_process *process) {
    if (!process->memory) {
        cobra_memory_model *model = cobra_process_allocate(process, sizeof *model);
        model->lines = cobra_os_memory(NULL, sizeof *model->lines);
        /* Or parent and child would both record the reuse of one sample. */
        COBRA_OS(SYS_madvise, model->lines, sizeof *model->lines, MADV_WIPEONFORK);
        process->memory = model;
    }
    return process->memory;
}

static const cobra_sums *find_sums(cobra_process *process, cobra_memory_model *model) {
    const cobra_image *image = find_image(process);
    cobra_sums *found = model->sums;
    while (found && found->image != image)
        found = found->next;
    if (!found && image && (found = cobra_sums_open(process, image))) {
        found->next = model->sums;
        model->sums = found;
    }
    return found;
}

void COBRA_MEMORY_START(void) {
    if (lines)
        return;
    cobra_process *process = cobra_process_get();
    uint64_t signal_mask = cobra_blocks_lock(process);
    cobra_memory_model *model = find_model(process);
    lines = model->lines;
    number_this_thread();
    __atomic_store_n(&sums, find_sums(process, model), __ATOMIC_RELEASE);
    if (sums)
        COBRA_MEMORY_FILTER = lines->filter;
    cobra_process_unlock(process, signal_mask);
}

/* The gap is jittered, so that it cannot fall into step with a loop. */
static void plan_sample(cobra_memory_thread *thread, int64_t now) {
    uint64_t samples = __atomic_fetch_add(&lines->samples, 1, __ATOMIC_RELAXED);
    uint64_t gap = NARROWEST_GAP + samples / SAMPLES_PER_STEP;
    thread->gap = gap < WIDEST_GAP ? gap : WIDEST_GAP;
    thread->random = (thread->random + samples) * 6364136223846793005ULL + 1442695040888963407ULL;
    thread->next_sample = now + (int64_t)((thread->random >> 32) * (2 * thread->gap - 1) >> 32);
}

/* Threads add to the clock only here, so it is exact for one and a gap behind for each other. */
static uint64_t read_clock(cobra_memory_thread *thread, int64_t now) {
    uint64_t passed = now > thread->reported ? (uint64_t)(now - thread->reported) : 0;
    thread->reported = now;
    return __atomic_add_fetch(&lines->clock, passed, __ATOMIC_RELAXED);
}

/* A long stride is the program's data, so by default it is recorded as the least of its kind. */
static int64_t kept_stride(const cobra_unit_descriptor *unit, int64_t stride) {
    if ((unit->flags & COBRA_UNIT_WANTS_ALL_VALUES) || cobra_is_small((uint64_t)stride, true))
        return stride;
    return stride < 0 ? -COBRA_SMALL_VALUES : COBRA_SMALL_VALUES;
}

static void follow_stride(const cobra_unit_descriptor *unit, cobra_stride_search *search,
                          uintptr_t address, int64_t now) {
    int64_t stride = (int64_t)(address - search->address);
    if (stride == search->stride ||
        (stride >= -COBRA_SHORT_STRIDE && stride <= COBRA_SHORT_STRIDE && !search->stride)) {
        cobra_fact fact = {search->unit, COBRA_FACT_STRIDE, search->point,
                           (uint64_t)kept_stride(unit, stride), search->weight};
        if (!cobra_sums_add(sums, &fact))
            cobra_sums_count(sums, COBRA_FACT_LOST_SAMPLES);
        search->weight = 0;
    } else if (search->stride) {
        search->weight = 0;
    } else {
        search->address = address;
        search->stride = stride;
        search->deadline = now + LONGEST_SEARCH;
    }
}

static void take_sample(cobra_memory_thread *thread, const cobra_line_use *use, uintptr_t address,
                        int64_t now) {
    cobra_lines_sample(lines, address >> COBRA_LINE_SHIFT, use, thread->gap);
    thread->search = (cobra_stride_search){.weight = use->unit ? thread->gap : 0,
                                           .unit = use->unit,
                                           .point = use->point,
                                           .writes = use->bytes.written != 0,
                                           .address = address,
                                           .deadline = now + LONGEST_SEARCH};
    plan_sample(thread, now);
}

static void observe(uint64_t unit, cobra_memory_thread *thread, const cobra_memory_site *site,
                    uintptr_t address, int64_t now) {
    uintptr_t line = address >> COBRA_LINE_SHIFT;
    bool is_watched = cobra_lines_watches(lines, line), is_sampled = now > thread->next_sample;
    if (!line || (!is_watched && !is_sampled))
        return;
    bool has_point = site->point != COBRA_NO_POINT;
    uint64_t bytes = UINT64_MAX >> (COBRA_LINE_BYTES - site->size) << address % COBRA_LINE_BYTES;
    cobra_line_use use = {.sums = sums,
                          .unit = has_point ? unit : 0,
                          .point = has_point ? site->point : 0,
                          .discriminator = site->discriminator,
                          .thread = __builtin_thread_pointer(),
                          .thread_number = thread->number,
                          .time = read_clock(thread, now),
                          .bytes = {bytes, site->writes ? bytes : 0}};
    if (is_watched)
        cobra_lines_use(lines, line, &use);
    if (is_sampled)
        take_sample(thread, &use, address, now);
}

void COBRA_MEMORY_ACCESS(const cobra_unit_descriptor *unit, cobra_memory_thread *thread,
                         const cobra_memory_site *site, uintptr_t address) {
    if (!__atomic_load_n(&sums, __ATOMIC_ACQUIRE)) {
        thread->countdown = WIDEST_GAP;
        return;
    }
    int64_t now = thread->due - thread->countdown - site->later;
    if (!thread->gap) {
        thread->number = number_this_thread();
        plan_sample(thread, now);
    }
    uint64_t checksum = unit->description->checksum;
    cobra_stride_search *search = &thread->search;
    if (now > search->deadline)
        search->weight = 0;
    if (search->weight && search->point == site->point && search->unit == checksum &&
        search->writes == site->writes)
        follow_stride(unit, search, address, now);
    observe(checksum, thread, site, address, now);
    int64_t due = search->weight ? now : thread->next_sample;
    thread->countdown += due - thread->due;
    thread->due = due;
}
