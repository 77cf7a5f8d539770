#include "monitor/block.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* A few microseconds of sweeping a poll. A block of 2 MB takes a second or two. */
#define SLICE_PAGES 8
#define PAGES_ASKED_AT_ONCE 1024
#define WORDS_A_LINE 8

#define HEADER_WORDS (sizeof(cobra_block_header) / sizeof(uint64_t))

static size_t page_size(void) {
    return (size_t)getpagesize();
}

static const volatile uint64_t *slots_of(const cobra_watched_block *block) {
    return (const volatile uint64_t *)(block->shared + 1);
}

static size_t page_count(const cobra_watched_block *block) {
    size_t bytes = (HEADER_WORDS + block->image->counter_count) * sizeof(uint64_t);
    return (bytes + page_size() - 1) / page_size();
}

static void add_live(cobra_watched_block *block, uint32_t index) {
    cobra_known_function *owner = cobra_image_counter_owner(block->image, index);
    cobra_live_counter counter = {.value = slots_of(block)[index],
                                  .owner = owner,
                                  .index = index,
                                  .key =
                                      cobra_known_function_key(owner, index - owner->first_counter),
                                  .scale = owner->unit->unit->sampling_period};
    if (COBRA_PUSH(&block->live, counter))
        block->is_live[index / 64] |= UINT64_C(1) << index % 64;
}

/* The header is as long as a line, so lines start at multiples of a line's counters. */
static bool has_counts(const cobra_watched_block *block, uint64_t first) {
    const volatile uint64_t *line = slots_of(block) + first;
    return line[0] | line[1] | line[2] | line[3] | line[4] | line[5] | line[6] | line[7];
}

static void find_live_in_page(cobra_watched_block *block, size_t page) {
    size_t words = page_size() / sizeof(uint64_t);
    uint64_t end = (page + 1) * words - HEADER_WORDS;
    end = end < block->image->counter_count ? end : block->image->counter_count;
    for (uint64_t line = page ? page * words - HEADER_WORDS : 0; line < end; line += WORDS_A_LINE) {
        if (!has_counts(block, line))
            continue;
        for (uint64_t i = line; i < line + WORDS_A_LINE && i < end; i++)
            if (!(block->is_live[i / 64] >> i % 64 & 1) && slots_of(block)[i])
                add_live(block, (uint32_t)i);
    }
}

/* A page that the thread has lately written is in memory. Reading any other would put it there. */
static void find_live(cobra_watched_block *block, size_t first, size_t end) {
    unsigned char is_resident[PAGES_ASKED_AT_ONCE];
    for (; first < end; first += PAGES_ASKED_AT_ONCE) {
        size_t count = end - first < PAGES_ASKED_AT_ONCE ? end - first : PAGES_ASKED_AT_ONCE;
        bool asked =
            page_count(block) > SLICE_PAGES &&
            !mincore((char *)block->shared + first * page_size(), count * page_size(), is_resident);
        for (size_t i = 0; i < count; i++)
            if (!asked || is_resident[i] & 1)
                find_live_in_page(block, first + i);
    }
}

/* Earlier runs' counts may lie on the disk alone, and must not pass for this run's. */
static void take_baseline(cobra_watched_block *block, int file, uint64_t offset) {
    for (size_t page = 0; page < page_count(block);) {
        off_t data = lseek(file, (off_t)(offset + page * page_size()), SEEK_DATA);
        off_t hole = data < 0 ? data : lseek(file, data, SEEK_HOLE);
        if (hole <= data)
            return;
        page = ((uint64_t)data - offset) / page_size();
        for (; page < page_count(block) && offset + page * page_size() < (uint64_t)hole; page++)
            find_live_in_page(block, page);
    }
}

static bool fits(const cobra_known_image *image, const cobra_block_header *header) {
    uint64_t used = sizeof *header + image->counter_count * sizeof(uint64_t) +
                    image->table_count * sizeof(cobra_value_table) + sizeof(cobra_block_tail);
    return header->block_size >= used && header->block_size % page_size() == 0;
}

cobra_watched_block *cobra_watched_block_new(const cobra_known_image *image, int file,
                                             uint64_t offset, const cobra_block_header *header) {
    cobra_watched_block *block = fits(image, header) ? calloc(1, sizeof *block) : NULL;
    if (!block)
        return NULL;
    block->image = image;
    block->header = *header;
    block->is_live = calloc(image->counter_count / 64 + 1, sizeof *block->is_live);
    char *pages = mmap(NULL, header->block_size, PROT_READ, MAP_SHARED, file, (off_t)offset);
    block->shared = pages == MAP_FAILED ? NULL : (const cobra_block_header *)pages;
    if (!block->shared || !block->is_live) {
        cobra_watched_block_free(block);
        return NULL;
    }
    madvise(pages, header->block_size, MADV_RANDOM);
    block->tail = (const cobra_block_tail *)(pages + header->block_size) - 1;
    block->seen_values = block->tail->values.count;
    take_baseline(block, file, offset);
    return block;
}

void cobra_watched_block_free(cobra_watched_block *block) {
    if (block->shared)
        munmap((void *)block->shared, block->header.block_size);
    free(block->is_live);
    free(block->live.items);
    free(block);
}

bool cobra_watched_block_is_kept(const cobra_watched_block *block) {
    return block->shared->run == block->header.run && block->shared->thread == block->header.thread;
}

/* A counter falls only if its file is damaged. */
static uint64_t increase(uint64_t from, uint64_t to) {
    return (to - from) >> 48 ? 0 : to - from;
}

uint64_t cobra_watched_block_sweep(cobra_watched_block *block) {
    uint64_t sum = 0;
    uint32_t known = block->live.count;
    find_live(block, 0, page_count(block));
    for (uint32_t i = known; i < block->live.count; i++) {
        cobra_live_counter *counter = &block->live.items[i];
        counter->fresh = increase(0, counter->value);
        sum += counter->fresh * counter->scale;
    }
    return sum;
}

/* What a slice finds may be old, so it goes to the phase, but not into this interval. */
static void sweep_slice(cobra_watched_block *block) {
    uint32_t known = block->live.count;
    size_t first = block->next_page, end = first + SLICE_PAGES;
    block->next_page = end < page_count(block) ? end : 0;
    find_live(block, first, block->next_page ? end : page_count(block));
    for (uint32_t i = known; i < block->live.count; i++)
        block->live.items[i].settled = increase(0, block->live.items[i].value);
}

uint64_t cobra_watched_block_poll(cobra_watched_block *block) {
    const volatile uint64_t *slots = slots_of(block);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < block->live.count; i++) {
        cobra_live_counter *counter = &block->live.items[i];
        uint64_t value = slots[counter->index];
        counter->fresh = increase(counter->value, value);
        counter->value = value;
        sum += counter->fresh * counter->scale;
    }
    if (page_count(block) <= SLICE_PAGES)
        return sum + cobra_watched_block_sweep(block);
    sweep_slice(block);
    return sum;
}

static cobra_counter_place place_of(cobra_live_counter *counter) {
    if (!counter->knows_place)
        counter->place = cobra_place_of_counter(counter->owner, counter->index);
    counter->knows_place = true;
    return counter->place;
}

bool cobra_watched_block_saw_border(cobra_watched_block *block, cobra_live_counter *dominant) {
    uint32_t region = place_of(dominant).region;
    if (region == COBRA_NO_INDEX)
        return true;
    for (uint32_t i = 0; i < block->live.count; i++) {
        cobra_live_counter *counter = &block->live.items[i];
        if (counter->open && counter->owner == dominant->owner &&
            !cobra_loop_holds(dominant->owner->function, region, place_of(counter).region))
            return true;
    }
    return false;
}

cobra_loop_counts cobra_watched_block_loop_counts(cobra_watched_block *block,
                                                  cobra_live_counter *dominant) {
    const cobra_function *function = dominant->owner->function;
    uint32_t loop = place_of(dominant).region;
    cobra_loop_counts counts = {.key = cobra_known_function_key(dominant->owner, ~(uint64_t)loop)};
    for (uint32_t i = 0; i < block->live.count && loop != COBRA_NO_INDEX; i++) {
        cobra_live_counter *counter = &block->live.items[i];
        if (!counter->open || counter->owner != dominant->owner)
            continue;
        cobra_counter_place place = place_of(counter);
        if (place.first_block == COBRA_NO_INDEX ||
            !cobra_loop_holds(function, loop, function->blocks[place.first_block].loop))
            continue;
        counts.paths += counter->open;
        counts.repeats += place.first_block == function->loops[loop].header ? counter->open : 0;
        counts.exits += cobra_loop_holds(function, loop, place.region) ? 0 : counter->open;
    }
    return counts;
}
