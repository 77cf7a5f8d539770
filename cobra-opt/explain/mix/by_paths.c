/* The line table names the counted block that each instruction came from. A machine block ran at
 * most as often as the rarest that it has code of, and just that often if it is that block's main
 * home. Unrolled loops are told by their steps, and the rest follows from the flow. */
#include <fnmatch.h>
#include <libiberty/libiberty.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/point_costs.h"
#include "binary/binary.h"
#include "binary/points.h"
#include "cobra-opt/explain/mix/code.h"
#include "cobra-opt/explain/mix/mix.h"
#include "cobra-opt/import/linked_units.h"
#include "support/sort.h"

/* Of a loop that is searched for its step; and the most iterations that one can stand for. */
#define LONGEST_LOOP 1024
#define MOST_UNROLLING 256

typedef struct {
    const cobra_function_costs *costs; /* NULL if its function never ran */
    uint32_t block, access;
    bool is_known;
} origin;

typedef struct {
    origin rarest;
    uint32_t block, votes;
    uint32_t loop;    /* the first block of its innermost loop */
    double unrolling; /* iterations in one execution; zero outside innermost loops */
} home;

typedef struct {
    cobra_code code;
    cobra_point_index points;
    COBRA_VECTOR(const cobra_function_costs *) ran; /* by id and shape */
} estimator;

static int compare_functions(const cobra_function *a, const cobra_function *b) {
    int order = COBRA_COMPARE(a->id, b->id);
    order = order ? order : COBRA_COMPARE(a->shape_hash, b->shape_hash);
    order = order ? order : COBRA_COMPARE(a->access_count, b->access_count);
    return order ? order : COBRA_COMPARE(a->graph.node_count, b->graph.node_count);
}

static int compare_to_costs(const void *function, const void *costs) {
    return compare_functions(function,
                             (*(const cobra_function_costs *const *)costs)->record->function);
}

static int by_function(const void *left, const void *right) {
    return compare_to_costs((*(const cobra_function_costs *const *)left)->record->function, right);
}

static origin origin_of(estimator *self, const cobra_instruction *instruction) {
    cobra_line_place place;
    cobra_point point;
    if (instruction->is_padding ||
        !cobra_binary_find_line(self->code.binary, instruction->address, &place) ||
        !cobra_point_index_find(&self->points, place.rows[place.row].label, &point))
        return (origin){0};
    const cobra_function_costs *const *found =
        !self->ran.count ? NULL
                         : bsearch(point.function, self->ran.items, self->ran.count, sizeof(void *),
                                   compare_to_costs);
    uint32_t blocks = point.function->graph.node_count;
    if (point.index < blocks)
        return (origin){found ? *found : NULL, point.index, COBRA_NO_INDEX, true};
    uint32_t access = point.index - blocks;
    return (origin){found ? *found : NULL, point.function->accesses[access].block, access, true};
}

static double count_of(origin from) {
    return !from.is_known ? INFINITY
           : from.costs   ? (double)from.costs->block_counts[from.block]
                          : 0;
}

static int compare_origins(origin a, origin b) {
    return a.costs != b.costs ? COBRA_COMPARE(a.costs, b.costs) : COBRA_COMPARE(a.block, b.block);
}

/* A probe does so only now and then. */
static bool calls_runtime(const estimator *self, const cobra_instruction *instruction) {
    const cobra_machine_function *callee = instruction->kind == COBRA_MIX_CALL
                                               ? cobra_code_find(&self->code, instruction->target)
                                               : NULL;
    return callee &&
           (!fnmatch("cobra.*", callee->name, 0) || !fnmatch("__cobra_*", callee->name, 0));
}

static home find_home(const estimator *self, const cobra_machine_function *f, uint32_t block,
                      const origin *origins) {
    home found = {.block = block};
    uint32_t first = f->blocks[block].first, end = first + f->blocks[block].count;
    for (uint32_t i = first; i < end; i++) {
        if (calls_runtime(self, &f->instructions[i]))
            return (home){.rarest.is_known = true, .block = block};
        if (count_of(origins[i]) < count_of(found.rarest))
            found.rarest = origins[i];
    }
    for (uint32_t i = first; i < end; i++)
        found.votes += origins[i].is_known && !compare_origins(origins[i], found.rarest);
    return found;
}

static double step_of(const cobra_instruction *first, const cobra_instruction *end,
                      uint16_t changed) {
    double step = 0;
    for (; changed && first < end; first++)
        step += first->changed == changed ? first->step : 0;
    return step;
}

/* An address's step in machine code, over that in the source; or else the step of the counter. */
static double unrolling_of(const cobra_instruction *first, const cobra_instruction *end,
                           const origin *origins) {
    for (const cobra_instruction *at = first; at < end; at++, origins++) {
        if (!origins->costs || origins->access == COBRA_NO_INDEX || !(at->reads || at->writes))
            continue;
        const cobra_access_traits *traits = origins->costs->record->function->access_traits;
        double step = traits ? traits[origins->access].step : 0;
        double moved =
            fabs(step_of(first, end, at->base) + at->scale * step_of(first, end, at->index));
        if (step > 0 && step < COBRA_LONGEST_STEP && moved >= step)
            return fmin(floor(moved / step), MOST_UNROLLING);
    }
    int32_t step = end - first > 1 && end[-2].changed ? end[-2].step : 0;
    return step == -2 || step == -4 || step == -8 ? -step : 1;
}

static void find_unrolling(const cobra_machine_function *f, const origin *origins, home *homes) {
    for (uint32_t latch = 0, free_from = 0; latch < f->block_count; latch++) {
        uint32_t head = f->blocks[latch].taken;
        if (head > latch)
            continue;
        uint32_t first = f->blocks[head].first,
                 end = f->blocks[latch].first + f->blocks[latch].count;
        if (head >= free_from && end - first <= LONGEST_LOOP) {
            double unrolling =
                unrolling_of(f->instructions + first, f->instructions + end, origins + first);
            for (uint32_t block = head; block <= latch; block++) {
                homes[block].unrolling = unrolling;
                homes[block].loop = head;
            }
        }
        free_from = latch + 1;
    }
}

static double mean_trip_count(origin from) {
    const cobra_function *function = from.costs->record->function;
    const cobra_graph *graph = &function->graph;
    uint32_t loop = function->blocks[from.block].loop;
    double entries = 0;
    for (uint32_t node = 0; loop != COBRA_NO_INDEX && node < graph->node_count; node++)
        for (uint32_t edge = graph->first_edge[node]; edge < graph->first_edge[node + 1]; edge++)
            if (graph->target[edge] == function->loops[loop].header &&
                !cobra_loop_holds(function, loop, function->blocks[node].loop))
                entries += (double)from.costs->edge_counts[edge];
    return entries > 0 ? count_of(from) / entries : 1;
}

/* The main home of each counted block comes first: the most unrolled, else the largest. */
static int by_origin(const void *left, const void *right) {
    const home *a = left, *b = right;
    int order = compare_origins(a->rarest, b->rarest);
    order = order ? order : COBRA_COMPARE(fmax(b->unrolling, 1), fmax(a->unrolling, 1));
    order = order ? order : COBRA_COMPARE(b->votes, a->votes);
    return order ? order : COBRA_COMPARE(a->block, b->block);
}

/* In how many loops that are unrolled as much as `main` its counted block lies. */
static unsigned count_copies(const home *main, const home *end) {
    unsigned copies = 0;
    for (const home *at = main;
         at < end && !compare_origins(at->rarest, main->rarest) && at->unrolling == main->unrolling;
         at++) {
        const home *same = main;
        while (same->loop != at->loop)
            same++;
        copies += same == at;
    }
    return copies;
}

/* Copies of an unrolled loop share its count, since it is not known which of them ran.
 * On each entry, an unrolled loop leaves about half of one unrolled pass to a plain loop. */
static void bound_blocks(cobra_machine_function *f, home *homes, bool *is_trusted) {
    qsort(homes, f->block_count, sizeof *homes, by_origin);
    const home *main = homes;
    double left_over = 1, copies = 1;
    for (const home *at = homes; at < homes + f->block_count; at++) {
        double count = count_of(at->rarest);
        if (at == homes || compare_origins(at->rarest, main->rarest)) {
            main = at;
            left_over = at->rarest.costs && at->unrolling > 1
                            ? fmin((at->unrolling - 1) / 2 / mean_trip_count(at->rarest), 1)
                            : 1;
            copies = at->rarest.costs && at->unrolling > 1
                         ? count_copies(at, homes + f->block_count)
                         : 1;
            is_trusted[at->block] = at->rarest.costs;
        }
        if (at->rarest.costs && main->unrolling > 1 && at->unrolling > 0)
            count *= (at->unrolling == main->unrolling ? (1 - left_over) / copies : left_over) /
                     at->unrolling;
        f->blocks[at->block].executions = count;
    }
}

static void weigh(estimator *self, cobra_machine_function *f) {
    cobra_code_decode(f);
    origin *origins = xcalloc(f->instruction_count, sizeof *origins);
    bool has_run = false;
    for (uint32_t i = 0; i < f->instruction_count; i++) {
        origins[i] = origin_of(self, &f->instructions[i]);
        has_run |= origins[i].costs != NULL;
    }
    home *homes = xcalloc(f->block_count, sizeof *homes);
    bool *is_trusted = xcalloc(f->block_count, sizeof *is_trusted);
    if (has_run) {
        for (uint32_t block = 0; block < f->block_count; block++)
            homes[block] = find_home(self, f, block, origins);
        find_unrolling(f, origins, homes);
        bound_blocks(f, homes, is_trusted);
        cobra_balance_blocks(f, is_trusted);
    }
    free(is_trusted);
    free(homes);
    free(origins);
}

static bool add_units(estimator *self, const cobra_records *records, cobra_error *error) {
    cobra_binary *binary = self->code.binary;
    cobra_linked_units units;
    if (!binary->is_instrumented)
        return cobra_fail(error, "it was not built with -fcobra-generate; for code with no probes, "
                                 "use --branch-records");
    if (!binary->has_lines)
        return cobra_fail(error, "it has no line table; do not strip it");
    if (!cobra_find_linked_units(binary, records, &self->points, &units, error))
        return false;
    if (units.known < units.count)
        return cobra_fail(error, "it is not the build that made the profile");
    return !units.is_sampled ||
           cobra_fail(error,
                      "an instruction mix needs exact counts; build it without -fcobra-sampled");
}

bool cobra_mix_by_paths(cobra_mixes *mixes, const char *path, const cobra_records *records,
                        cobra_error *error) {
    estimator self = {.code.binary = cobra_binary_open(path, 0, error)};
    if (!self.code.binary)
        return false;
    cobra_costs costs = {0};
    bool ok = cobra_code_read(&self.code, error) && add_units(&self, records, error) &&
              cobra_gather_all_costs(records, &(cobra_facts){0}, &costs, error);
    if (ok) {
        for (const cobra_function_costs *f = costs.functions; f; f = f->next)
            COBRA_PUSH_OR_EXIT(&self.ran, f);
        COBRA_SORT(&self.ran, by_function);
        for (size_t i = 0; i < self.code.functions.count; i++)
            weigh(&self, &self.code.functions.items[i]);
        cobra_mixes_add(mixes, &self.code, path, false);
    }
    free(self.ran.items);
    cobra_pool_clear(&costs.pool);
    cobra_point_index_clear(&self.points);
    cobra_code_close(&self.code);
    return ok || cobra_blame(error, path);
}
