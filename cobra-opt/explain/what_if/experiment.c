/* With no PMU a rival is judged by the clock: by its own speed, and by that of witnesses which run
 * where the command will. In the first point it only calculates, so that the core stays busy. */
#include "cobra-opt/explain/what_if/experiment.h"

#include <libiberty/libiberty.h>
#include <math.h>
#include <stdlib.h>

#include "cobra-opt/cli/command.h"
#include "cobra-opt/explain/what_if/cores.h"
#include "cobra-opt/explain/what_if/loads.h"
#include "support/clock.h"
#include "support/scratch.h"
#include "support/shell.h"
#include "support/sort.h"

/* A load this many times the cache's size misses nearly always. */
enum { FLUSHING_FACTOR = 4 };

enum { WITNESS_TURNS = 5 };
#define WITNESS_SECONDS 0.01

/* A witness is disturbed if it keeps less of its speed than the first, and feels a rival that is
 * meant to slow it if it keeps less than the second. */
#define UNDISTURBED 0.85
#define FELT 0.95

/* Its speed tells the pirate's misses only if memory is this much slower than the cache. */
#define LEAST_CONTRAST 1.3
#define MOST_PIRATE_MISSES 0.15

static const double cache_parts[COBRA_EXPERIMENT_POINTS] = {0, 0.125, 0.25, 0.375, 0.5, 0.75};
static const double duties[COBRA_EXPERIMENT_POINTS] = {0, 0.2, 0.4, 0.6, 0.8, 1};
static const cobra_load idle = {COBRA_LOAD_ARITHMETIC, NULL, 0, 1};

typedef struct {
    cobra_experiment *experiment;
    cobra_cores cores;
    uint8_t *rivals_memory, *witness_memory;
    size_t large_bytes;
    double hit_seconds, miss_seconds; /* that the pirate takes for a byte */
    char *log;
    cobra_error *error;
} laboratory;

static size_t in_pieces(double bytes) {
    return (size_t)ceil(bytes / COBRA_PIECE_BYTES) * COBRA_PIECE_BYTES;
}

/* Too large for a core's own cache, and small enough to stay in the shared one. */
static size_t shared_bytes(const laboratory *lab) {
    return in_pieces(
        fmax(2.0 * (double)lab->cores.private_bytes, (double)lab->cores.cache_bytes / 8));
}

static double own_speed(cobra_load load) {
    size_t piece = 0;
    while (piece < 2 * load.bytes / COBRA_PIECE_BYTES)
        cobra_load_step(&load, piece++);
    double start = cobra_now_in_seconds(), elapsed, bytes = 0;
    do {
        cobra_load_step(&load, piece++);
        bytes += COBRA_PIECE_BYTES;
    } while ((elapsed = cobra_now_in_seconds() - start) < WITNESS_SECONDS);
    return bytes / elapsed;
}

/* The witness's speed beside a rival, or alone for NULL. NAN if the rival cannot be started. */
static double speed_beside(const laboratory *lab, cobra_load witness, const cobra_load *rival) {
    if (!rival)
        return own_speed(witness);
    cobra_rivals *rivals =
        cobra_rivals_start(&lab->cores.rivals, *rival, &lab->experiment->conclusion);
    if (!rivals)
        return NAN;
    double speed = own_speed(witness);
    cobra_rivals_stop(rivals);
    return speed;
}

/* The part of its speed beside an idle rival that a witness keeps beside this one. An idle rival is
 * itself compared with none. */
static double kept_speed(const laboratory *lab, cobra_load_kind kind, size_t bytes,
                         const cobra_load *rival) {
    cobra_load witness = {kind, lab->witness_memory, bytes, 1};
    double ratios[WITNESS_TURNS];
    for (int turn = 0; turn < WITNESS_TURNS; turn++) {
        double before = speed_beside(lab, witness, rival == &idle ? NULL : &idle);
        if (isnan(ratios[turn] = speed_beside(lab, witness, rival) / before))
            return NAN;
    }
    return cobra_median(ratios, WITNESS_TURNS);
}

/* Whether `kept` is as it should be. If not, the experiment's conclusion says why. */
static bool witnessed(const laboratory *lab, double kept, bool should_feel, const char *fault) {
    if (should_feel ? kept < FELT : kept >= UNDISTURBED)
        return true;
    return !isnan(kept) &&
           cobra_fail(&lab->experiment->conclusion, "%s (a test loop kept %.0f%% of its speed)",
                      fault, 100 * kept);
}

static bool has_own_cores(const laboratory *lab) {
    return witnessed(
        lab, kept_speed(lab, COBRA_LOAD_ARITHMETIC, 0, &idle), false,
        "its processors slow each other's arithmetic, so they share a core or are busy");
}

static double seconds_a_byte(const laboratory *lab, size_t bytes) {
    double speeds[WITNESS_TURNS];
    for (int turn = 0; turn < WITNESS_TURNS; turn++)
        speeds[turn] = own_speed((cobra_load){COBRA_LOAD_HOLD, lab->rivals_memory, bytes, 1});
    return 1 / cobra_median(speeds, WITNESS_TURNS);
}

static bool can_pirate(laboratory *lab) {
    lab->hit_seconds = seconds_a_byte(lab, shared_bytes(lab));
    lab->miss_seconds = seconds_a_byte(lab, lab->large_bytes);
    if (lab->miss_seconds < LEAST_CONTRAST * lab->hit_seconds)
        return cobra_fail(&lab->experiment->conclusion,
                          "the pirate reads memory nearly as fast as the shared cache, so it "
                          "cannot tell what it holds");
    cobra_load flusher = {COBRA_LOAD_HOLD, lab->rivals_memory, lab->large_bytes, 1};
    double kept = INFINITY; /* a large witness may miss anyway, and a small one defends its lines */
    for (size_t bytes = shared_bytes(lab); kept >= FELT && bytes <= lab->cores.cache_bytes / 2;
         bytes *= 2)
        kept = kept_speed(lab, COBRA_LOAD_HOLD, bytes, &flusher);
    if (isinf(kept))
        return cobra_fail(&lab->experiment->conclusion,
                          "the shared cache is little larger than a core's own");
    return witnessed(lab, kept, true,
                     "flooding the cache from one processor does not slow another, so either they "
                     "do not share it, or other users of this machine flood it already");
}

static bool can_steal_bandwidth(const laboratory *lab) {
    cobra_load bandit = {COBRA_LOAD_FLOOD, lab->rivals_memory, lab->large_bytes, 1};
    return witnessed(lab, kept_speed(lab, COBRA_LOAD_STREAM, lab->large_bytes, &bandit), true,
                     "the cores that are free for the bandit cannot use enough bandwidth to slow "
                     "even a pure stream") &&
           witnessed(lab, kept_speed(lab, COBRA_LOAD_HOLD, shared_bytes(lab), &bandit), false,
                     "the bandit also slows reads from the shared cache");
}

static cobra_load rival_at(const laboratory *lab, size_t point) {
    if (!point)
        return idle;
    if (lab->experiment->kind == COBRA_BANDIT)
        return (cobra_load){COBRA_LOAD_FLOOD, lab->rivals_memory, lab->large_bytes, duties[point]};
    return (cobra_load){COBRA_LOAD_HOLD, lab->rivals_memory,
                        in_pieces(cache_parts[point] * (double)lab->cores.cache_bytes), 1};
}

static bool time_command(const laboratory *lab, size_t point, double *seconds, double *rate) {
    cobra_rivals *rivals = cobra_rivals_start(&lab->cores.rivals, rival_at(lab, point), lab->error);
    if (!rivals)
        return false;
    double start = cobra_now_in_seconds();
    bool ok = cobra_shell_run(lab->experiment->command, lab->log, lab->error);
    *seconds = cobra_now_in_seconds() - start;
    *rate = cobra_rivals_stop(rivals);
    if (!ok) {
        cobra_error cause = *lab->error;
        cobra_shell_show_log(lab->log, stderr);
        cobra_fail(lab->error, "the command of --%s %s",
                   cobra_experiment_name(lab->experiment->kind), cause.message);
    }
    return ok;
}

static cobra_experiment_point point_of(const laboratory *lab, size_t index, double *seconds,
                                       double *rates, int runs) {
    qsort(seconds, (size_t)runs, sizeof *seconds, cobra_compare_doubles);
    cobra_experiment_point point = {
        .seconds = seconds[0], .spread = seconds[1] / seconds[0] - 1, .is_valid = true};
    if (index && lab->experiment->kind == COBRA_BANDIT) {
        point.taken = cobra_median(rates, runs);
    } else if (index) {
        double slowing = 1 / cobra_median(rates, runs) - lab->hit_seconds;
        point.taken = (double)rival_at(lab, index).bytes;
        point.pirate_misses = fmin(fmax(slowing / (lab->miss_seconds - lab->hit_seconds), 0), 1);
        point.is_valid = point.pirate_misses <= MOST_PIRATE_MISSES;
    }
    return point;
}

/* The points take turns, so that a drift of the machine touches all alike. */
static bool sweep(const laboratory *lab, int runs) {
    double seconds[COBRA_EXPERIMENT_POINTS][COBRA_MOST_EXPERIMENT_RUNS];
    double rates[COBRA_EXPERIMENT_POINTS][COBRA_MOST_EXPERIMENT_RUNS];
    cobra_experiment *experiment = lab->experiment;
    cobra_note("the %s runs the command %d times", cobra_experiment_name(experiment->kind),
               1 + runs * COBRA_EXPERIMENT_POINTS);
    if (!time_command(lab, 0, seconds[0], rates[0])) /* to warm the page cache */
        return false;
    for (int run = 0; run < runs; run++)
        for (size_t point = 0; point < COBRA_EXPERIMENT_POINTS; point++)
            if (!time_command(lab, point, &seconds[point][run], &rates[point][run]))
                return false;
    for (size_t point = 0; point < COBRA_EXPERIMENT_POINTS; point++)
        experiment->points[experiment->point_count++] =
            point_of(lab, point, seconds[point], rates[point], runs);
    cobra_conclude_experiment(experiment);
    return true;
}

static bool sweep_with_log(laboratory *lab, int runs) {
    char *scratch = cobra_scratch_new(lab->error);
    if (!scratch)
        return false;
    lab->log = concat(scratch, "/log", NULL);
    cobra_shell_catch_interrupts();
    bool ok = sweep(lab, runs);
    cobra_scratch_remove(scratch, &(cobra_error){""});
    cobra_shell_pass_on_interrupt();
    free(lab->log);
    free(scratch);
    return ok;
}

static bool is_fit(laboratory *lab) {
    cobra_experiment *experiment = lab->experiment;
    bool is_pirate = experiment->kind == COBRA_PIRATE;
    if (!cobra_split_cores(&lab->cores, is_pirate ? 1 : CPU_SETSIZE, &experiment->conclusion))
        return false;
    experiment->cache_bytes = lab->cores.cache_bytes;
    if (sched_setaffinity(0, sizeof lab->cores.command, &lab->cores.command))
        return cobra_fail(&experiment->conclusion, "programs cannot be bound to cores here");
    lab->large_bytes = in_pieces((double)(FLUSHING_FACTOR * lab->cores.cache_bytes));
    if (!(lab->rivals_memory = cobra_load_memory(lab->large_bytes)) ||
        !(lab->witness_memory = cobra_load_memory(lab->large_bytes)))
        return cobra_out_of_memory(&experiment->conclusion);
    return has_own_cores(lab) && (is_pirate ? can_pirate(lab) : can_steal_bandwidth(lab));
}

bool cobra_run_experiment(cobra_experiment *experiment, int runs, cobra_error *error) {
    laboratory lab = {.experiment = experiment, .error = error};
    cpu_set_t before;
    bool has_affinity = !sched_getaffinity(0, sizeof before, &before), ok = true;
    if (is_fit(&lab)) {
        ok = sweep_with_log(&lab, runs);
    } else {
        cobra_error reason = experiment->conclusion;
        cobra_fail(&experiment->conclusion, "This machine cannot show it: %s.", reason.message);
    }
    if (has_affinity)
        sched_setaffinity(0, sizeof before, &before);
    free(lab.rivals_memory);
    free(lab.witness_memory);
    return ok;
}
