#include "runtime/memory/lines.h"

/* Enough for a thread to read a whole line byte by byte. */
#define CONTEST_USES COBRA_LINE_BYTES

/* After this many accesses a line has most likely left its core's own caches, so whoever uses it
 * next takes it from nobody. */
#define LONGEST_HANDOVER ((uint64_t)1 << 20)

static size_t set_index(uintptr_t line) {
    return (uint32_t)(line % COBRA_FILTER_SIZE) * 0x9e3779b1U >> (32 - COBRA_WATCH_SET_BITS);
}

static cobra_watch_set *lock_set(cobra_lines *lines, uintptr_t line) {
    cobra_watch_set *set = &lines->sets[set_index(line)];
    return __atomic_test_and_set(&set->is_locked, __ATOMIC_ACQUIRE) ? NULL : set;
}

static void unlock_set(cobra_watch_set *set) {
    __atomic_clear(&set->is_locked, __ATOMIC_RELEASE);
}

bool cobra_lines_watches(const cobra_lines *lines, uintptr_t line) {
    if (!__atomic_load_n(&lines->filter[line % COBRA_FILTER_SIZE], __ATOMIC_RELAXED))
        return false;
    const cobra_watch_set *set = &lines->sets[set_index(line)];
    for (int way = 0; way < COBRA_WATCH_WAYS; way++)
        if (__atomic_load_n(&set->lines[way], __ATOMIC_RELAXED) == line)
            return true;
    return false;
}

/* A `line` of zero frees the way. */
static void set_line(cobra_lines *lines, cobra_watch_set *set, int way, uintptr_t line) {
    if (set->lines[way])
        lines->filter[set->lines[way] % COBRA_FILTER_SIZE]--;
    if (line)
        lines->filter[line % COBRA_FILTER_SIZE]++;
    __atomic_store_n(&set->lines[way], line, __ATOMIC_RELAXED);
}

/* What does not fit under its point still counts for the program's curve. */
static void record(const cobra_line_use *use, uint32_t kind, uint64_t detail, uint64_t weight) {
    if (cobra_sums_add(use->sums, &(cobra_fact){use->unit, kind, use->point, detail, weight}))
        return;
    cobra_sums_count(use->sums, COBRA_FACT_LOST_SAMPLES);
    if (kind == COBRA_FACT_ACCESSES || kind == COBRA_FACT_REUSE)
        cobra_sums_add(use->sums, &(cobra_fact){0, kind, 0, detail, weight});
}

/* Threads read the clock before they lock a set, so times may come out of order. */
static uint64_t accesses_between(const cobra_line_use *first, const cobra_line_use *second) {
    return second->time > first->time ? second->time - first->time - 1 : 0;
}

static bool takes_line_from(const cobra_line_use *first, const cobra_line_use *second) {
    return first->thread != second->thread && (first->bytes.written || second->bytes.written) &&
           accesses_between(first, second) < LONGEST_HANDOVER;
}

static bool overlap(cobra_line_bytes a, cobra_line_bytes b) {
    return (a.written & b.used) || (a.used & b.written);
}

static void add_bytes(cobra_line_bytes *bytes, cobra_line_bytes more) {
    bytes->used |= more.used;
    bytes->written |= more.written;
}

/* Sharing counts as false until an overlap is seen, so a contest needs no end. Returns whether it
 * is still open. */
static bool start_contest(cobra_line_watch *watch, const cobra_line_use *taker) {
    const cobra_line_use *holder = &watch->use;
    bool is_true = overlap(holder->bytes, taker->bytes);
    uint64_t pair = (uint64_t)holder->thread_number << 32 | taker->thread_number;
    record(taker, COBRA_FACT_PARTNER, holder->discriminator, watch->weight);
    record(taker, COBRA_FACT_THREAD_PAIR, pair, watch->weight);
    record(taker, COBRA_FACT_SHARING, is_true ? COBRA_SHARING_TRUE : COBRA_SHARING_FALSE,
           watch->weight);
    watch->others = holder->bytes;
    watch->use = *taker;
    watch->uses_left = CONTEST_USES;
    return !is_true;
}

static bool continue_contest(cobra_line_watch *watch, const cobra_line_use *use) {
    add_bytes(use->thread == watch->use.thread ? &watch->use.bytes : &watch->others, use->bytes);
    if (!overlap(watch->use.bytes, watch->others))
        return --watch->uses_left;
    record(&watch->use, COBRA_FACT_SHARING, COBRA_SHARING_FALSE, -watch->weight);
    record(&watch->use, COBRA_FACT_SHARING, COBRA_SHARING_TRUE, watch->weight);
    return false;
}

/* Returns whether the watch goes on. */
static bool see_reuse(cobra_watch_set *set, cobra_line_watch *watch, uintptr_t line,
                      const cobra_line_use *use) {
    record(use, COBRA_FACT_REUSE, cobra_reuse_bucket(accesses_between(&watch->use, use)),
           watch->weight);
    if (!takes_line_from(&watch->use, use))
        return false;
    if (set->latest_line == line) /* or the next sample would count this again */
        set->latest_line = 0;
    return start_contest(watch, use);
}

void cobra_lines_use(cobra_lines *lines, uintptr_t line, const cobra_line_use *use) {
    cobra_watch_set *set = lock_set(lines, line);
    if (!set)
        return;
    for (int way = 0; way < COBRA_WATCH_WAYS; way++) {
        cobra_line_watch *watch = &set->watches[way];
        if (set->lines[way] == line &&
            !(watch->uses_left ? continue_contest(watch, use) : see_reuse(set, watch, line, use)))
            set_line(lines, set, way, 0);
    }
    unlock_set(set);
}

/* Takes a free way, else a contest's, else that of the oldest sample, which is lost. */
static int make_room(const cobra_watch_set *set) {
    for (int way = 0; way < COBRA_WATCH_WAYS; way++)
        if (!set->lines[way])
            return way;
    int oldest = 0;
    for (int way = 0; way < COBRA_WATCH_WAYS; way++) {
        if (set->watches[way].uses_left)
            return way;
        if (set->watches[way].use.time < set->watches[oldest].use.time)
            oldest = way;
    }
    cobra_sums_count(set->watches[oldest].use.sums, COBRA_FACT_LOST_SAMPLES);
    return oldest;
}

static int add_watch(cobra_lines *lines, cobra_watch_set *set, uintptr_t line,
                     const cobra_line_use *use, uint64_t weight) {
    int way = make_room(set);
    set->watches[way].use = *use;
    set->watches[way].weight = weight;
    set->watches[way].uses_left = 0;
    set_line(lines, set, way, line);
    return way;
}

static void compare_with_latest(cobra_lines *lines, cobra_watch_set *set, uintptr_t line,
                                const cobra_line_use *use, uint64_t weight) {
    cobra_line_bytes bytes = use->bytes;
    if (set->latest_line == line && set->latest.thread == use->thread) {
        add_bytes(&bytes, set->latest.bytes);
    } else if (set->latest_line == line && takes_line_from(&set->latest, use)) {
        int way = add_watch(lines, set, line, &set->latest, weight);
        if (!start_contest(&set->watches[way], use))
            set_line(lines, set, way, 0);
    }
    set->latest_line = line;
    set->latest = *use;
    set->latest.bytes = bytes;
}

void cobra_lines_sample(cobra_lines *lines, uintptr_t line, const cobra_line_use *use,
                        uint64_t weight) {
    cobra_watch_set *set = lock_set(lines, line);
    cobra_sums_count(use->sums, set ? COBRA_FACT_SAMPLES : COBRA_FACT_LOST_SAMPLES);
    if (!set)
        return;
    record(use, COBRA_FACT_ACCESSES, 0, weight);
    compare_with_latest(lines, set, line, use, weight);
    add_watch(lines, set, line, use, weight);
    unlock_set(set);
}
