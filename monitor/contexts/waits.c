#include "monitor/contexts/waits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "binary/unwind/unwind.h"
#include "support/clock.h"
#include "support/input_file.h"

/* Most stacks end within the first. */
enum { SHORT_COPY = 8192, LONG_COPY = 65536 };

typedef struct {
    uint64_t times[COBRA_THREAD_STATES]; /* blocked time counts from any moment */
    uint64_t turns;
} schedule;

static bool read_schedule(int schedstat, schedule *now) {
    cobra_first_line line = cobra_first_line_of(schedstat);
    char *next = line.text;
    if (!*next)
        return false;
    uint64_t running = strtoull(next, &next, 10), queued = strtoull(next, &next, 10);
    *now = (schedule){{running, cobra_clock_ns(CLOCK_MONOTONIC) - running - queued, queued},
                      strtoull(next, NULL, 10)};
    return true;
}

/* The file says "running", or else ends with the two registers. */
static bool find_blocked(const cobra_waits *waits, cobra_stack *stack) {
    cobra_first_line line = cobra_first_line_at("/proc/%d/task/%d/syscall", waits->pid, waits->tid);
    *stack = (cobra_stack){0};
    for (char *word = line.text; (word = strchr(word, ' '));) {
        stack->sp = stack->ip;
        stack->ip = strtoull(word, &word, 16);
        if (*word != ' ')
            break;
    }
    return stack->sp && stack->ip;
}

/* Stops at the first page that is not mapped. */
static cobra_cursor copy_memory(pid_t tid, uint64_t address, uint8_t *copy, size_t size) {
    struct iovec here = {copy, size}, there = {(void *)address, size};
    ssize_t copied = process_vm_readv(tid, &here, 1, &there, 1, 0);
    return (cobra_cursor){copy, copy + (copied > 0 ? copied : 0), false};
}

/* The kernel does not show the frame pointer. The frames that the first walk passed have left it
 * alone, so it is that of the frame at which the walk was lost. */
static void walk_blocked(pid_t tid, const cobra_code_map *code, cobra_stack *stack,
                         cobra_walk *walk) {
    cobra_unwind(code, stack, walk);
    if (stack->fp || walk->end != COBRA_WALK_LOST || !walk->count)
        return;
    const cobra_frame *last = &walk->frames[walk->count - 1];
    if (last->site->rule.top.base != COBRA_BASE_FP || !last->site->into_function)
        return;
    uint8_t prologue[COBRA_LONGEST_PROLOGUE];
    uint64_t start = last->address - last->site->into_function, size;
    if (!cobra_prologue_size(copy_memory(tid, start, prologue, sizeof prologue), &size))
        return;
    stack->fp = last->sp + size;
    cobra_unwind(code, stack, walk);
}

static uint64_t find_context(const cobra_waits *waits, int schedstat, cobra_height_map *map) {
    static uint8_t copy[LONG_COPY];
    static cobra_walk walk;
    cobra_stack stack;
    if (!find_blocked(waits, &stack))
        return 0;
    stack.bytes = copy_memory(waits->tid, stack.sp, copy, SHORT_COPY);
    walk_blocked(waits->tid, map->code, &stack, &walk);
    if (walk.end == COBRA_WALK_SHORT) {
        stack.bytes = copy_memory(waits->tid, stack.sp, copy, LONG_COPY);
        walk_blocked(waits->tid, map->code, &stack, &walk);
    }
    /* If it has run meanwhile, the copy may be torn. */
    schedule after;
    if (!read_schedule(schedstat, &after) || after.turns != waits->turns)
        return 0;
    const cobra_context *context = cobra_infer_context(map, &walk, true).context;
    return context ? context->id : 0;
}

/* The kernel's figures lag while a thread runs or queues, so blocked time can seem to go back. */
static void file_times(cobra_waits *waits, const schedule *now, cobra_facts *facts) {
    cobra_error error;
    for (uint32_t state = 0; state < COBRA_THREAD_STATES; state++) {
        int64_t more = (int64_t)(now->times[state] - waits->origin[state] - waits->filed[state]);
        if (more <= 0)
            continue;
        cobra_facts_add(facts, (cobra_fact){0, COBRA_FACT_THREAD_TIME, state, waits->thread, more},
                        &error);
        waits->filed[state] += more;
        waits->unplaced_ns += state == COBRA_THREAD_BLOCKED ? more : 0;
    }
}

static void place_wait(cobra_waits *waits, const cobra_height_map *map, uint64_t id,
                       cobra_facts *facts) {
    const cobra_context *context = cobra_contexts_find(map->contexts, id);
    cobra_fact wait = {0, COBRA_FACT_CONTEXT_WAITING, 0,
                       cobra_context_detail(context, waits->thread), waits->unplaced_ns};
    cobra_error error;
    if (context && cobra_facts_add(facts, wait, &error))
        waits->unplaced_ns = 0;
}

/* An ended thread's figures went with it. If it was blocked, it stayed so for half a poll. */
static void guess_last_wait(cobra_waits *waits, const cobra_height_map *map, cobra_facts *facts) {
    if (!waits->context)
        return;
    schedule guess = {0};
    for (uint32_t state = 0; state < COBRA_THREAD_STATES; state++)
        guess.times[state] = waits->origin[state] + waits->filed[state];
    guess.times[COBRA_THREAD_BLOCKED] += (cobra_clock_ns(CLOCK_MONOTONIC) - waits->polled_ns) / 2;
    file_times(waits, &guess, facts);
    place_wait(waits, map, waits->context, facts);
    waits->context = 0;
}

/* A poll finds a wait with a chance in proportion to its length. So all of the blocked time since
 * the last one that was found goes to the next; or to the last, if the poll before saw it. */
void cobra_waits_poll(cobra_waits *waits, int schedstat, cobra_height_map *map,
                      cobra_facts *facts) {
    schedule now;
    if (!read_schedule(schedstat, &now)) {
        guess_last_wait(waits, map, facts);
        return;
    }
    waits->polled_ns = cobra_clock_ns(CLOCK_MONOTONIC);
    if (!waits->origin[COBRA_THREAD_BLOCKED])
        memcpy(waits->origin, now.times, sizeof now.times);
    file_times(waits, &now, facts);
    uint64_t before = waits->context;
    if (!before || now.turns != waits->turns) {
        waits->turns = now.turns;
        waits->context = find_context(waits, schedstat, map);
    }
    place_wait(waits, map, waits->context ? waits->context : before, facts);
}
