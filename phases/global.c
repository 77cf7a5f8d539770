#include "phases/global.h"

#include "support/clock.h"

/* Threads that change phase together are seen to do so a few intervals apart. */
#define SHORTEST_COMBINATION_NS (100 * COBRA_NS_PER_MS)

static uint64_t earlier(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t later(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

void cobra_global_start(cobra_global *global, cobra_phase_table *table, cobra_global_sink *sink,
                        void *owner) {
    *global =
        (cobra_global){.table = table, .sink = sink, .owner = owner, .current = COBRA_NO_PHASE};
}

void cobra_global_add(cobra_global *global, cobra_phase_span stretch) {
    if (stretch.phase == COBRA_NO_PHASE ||
        stretch.end_ns <= later(stretch.start_ns, global->swept_ns))
        return;
    for (uint32_t i = 0; i < global->stretch_count; i++) {
        cobra_phase_span *known = &global->stretches[i];
        if (known->phase == stretch.phase && known->is_light == stretch.is_light &&
            known->start_ns <= stretch.end_ns && stretch.start_ns <= known->end_ns) {
            known->start_ns = earlier(known->start_ns, stretch.start_ns);
            known->end_ns = later(known->end_ns, stretch.end_ns);
            return;
        }
    }
    while (global->stretch_count == COBRA_MOST_STRETCHES)
        cobra_global_advance(global, global->stretches[0].end_ns);
    if (stretch.end_ns > global->swept_ns)
        global->stretches[global->stretch_count++] = stretch;
}

static void emit(cobra_global *global, uint32_t phase, uint64_t start_ns, uint64_t end_ns) {
    global->current = phase;
    global->held_parts = 0;
    global->sink(global->owner, phase, start_ns, end_ns);
}

static uint32_t first_part(uint64_t parts) {
    return parts ? (uint32_t)__builtin_ctzll(parts) : COBRA_NO_PHASE;
}

/* A set that did not last goes to the phase before it. */
static void release_held(cobra_global *global) {
    if (global->held_parts)
        emit(global,
             global->current != COBRA_NO_PHASE ? global->current : first_part(global->held_parts),
             global->held_since_ns, global->swept_ns);
}

/* The threads are in the phases `parts` from the time swept until `end_ns`. */
static void take_piece(cobra_global *global, uint64_t parts, uint64_t end_ns) {
    if (parts != global->held_parts) {
        release_held(global);
        global->held_since_ns = global->swept_ns;
    }
    global->held_parts = parts;
    if (!(parts & (parts - 1))) {
        emit(global, first_part(parts), global->swept_ns, end_ns);
    } else if (global->current != COBRA_NO_PHASE &&
               global->table->entries[global->current].parts == parts) {
        emit(global, global->current, global->swept_ns, end_ns);
    } else if (end_ns - global->held_since_ns >= SHORTEST_COMBINATION_NS) {
        uint32_t phase = cobra_phase_table_combine(global->table, parts);
        emit(global, phase != COBRA_NO_PHASE ? phase : first_part(parts), global->held_since_ns,
             end_ns);
    }
    global->swept_ns = end_ns;
}

static void sweep_piece(cobra_global *global, uint64_t until_ns) {
    uint64_t busy = 0, light = 0;
    for (uint32_t i = 0; i < global->stretch_count; i++) {
        const cobra_phase_span *stretch = &global->stretches[i];
        bool has_begun = stretch->start_ns <= global->swept_ns;
        *(stretch->is_light ? &light : &busy) |= (uint64_t)has_begun << stretch->phase;
        until_ns = earlier(until_ns, has_begun ? stretch->end_ns : stretch->start_ns);
    }
    take_piece(global, busy ? busy : light, until_ns);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < global->stretch_count; i++)
        if (global->stretches[i].end_ns > until_ns)
            global->stretches[kept++] = global->stretches[i];
    global->stretch_count = kept;
}

void cobra_global_advance(cobra_global *global, uint64_t until_ns) {
    while (global->swept_ns < until_ns)
        sweep_piece(global, until_ns);
}

void cobra_global_flush(cobra_global *global) {
    while (global->stretch_count)
        cobra_global_advance(global, global->stretches[0].end_ns);
    release_held(global);
}
