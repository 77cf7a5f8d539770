/* With no PMU a stressor is judged by the clock: by its own speed, and by that of victims which run
 * where the command will. In the first point it only calculates, so that the core stays busy. */
#include "cobra-opt/explain/what_if/experiment.h"

#include <libiberty/libiberty.h>
#include <math.h>
#include <stdlib.h>

#include "cobra-opt/cli/command.h"
#include "cobra-opt/explain/what_if/stressors.h"
#include "support/clock.h"
#include "support/scratch.h"
#include "support/shell.h"
#include "support/sort.h"

/* A load this many times the cache's size misses nearly always. */
enum { FLUSHING_FACTOR = 4 };

enum { VICTIM_TURNS = 5 };
#define VICTIM_SECONDS 0.01

/* A victim is disturbed if it keeps less of its speed than the first, and feels a stressor that is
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
    uint8_t *stressors_memory, *victim_memory;
    size_t large_bytes;
    double hit_seconds, miss_seconds; /* that the pirate takes for a byte */
    char *log;
    cobra_error *error;
} setup;

static size_t in_pieces(double bytes) {
    return (size_t)ceil(bytes / COBRA_PIECE_BYTES) * COBRA_PIECE_BYTES;
}

/* Too large for a core's own cache, and small enough to stay in the shared one. */
static size_t shared_bytes(const setup *self) {
    return in_pieces(
        fmax(2.0 * (double)self->cores.private_bytes, (double)self->cores.cache_bytes / 8));
}

static double own_speed(cobra_load load) {
    size_t piece = 0;
    while (piece < 2 * load.bytes / COBRA_PIECE_BYTES)
        cobra_load_step(&load, piece++);
    double start = cobra_now_in_seconds(), elapsed, bytes = 0;
    do {
        cobra_load_step(&load, piece++);
        bytes += COBRA_PIECE_BYTES;
    } while ((elapsed = cobra_now_in_seconds() - start) < VICTIM_SECONDS);
    return bytes / elapsed;
}

/* The victim's speed beside a stressor, or alone for NULL. NAN if that cannot be started. */
static double speed_beside(const setup *self, cobra_load victim, const cobra_load *stressor) {
    if (!stressor)
        return own_speed(victim);
    cobra_stressors *stressors =
        cobra_stressors_start(&self->cores.stressors, *stressor, &self->experiment->conclusion);
    if (!stressors)
        return NAN;
    double speed = own_speed(victim);
    cobra_stressors_stop(stressors);
    return speed;
}

/* The part of its speed beside an idle stressor that a victim keeps beside this one. An idle
 * stressor is itself compared with none. */
static double kept_speed(const setup *self, cobra_load_kind kind, size_t bytes,
                         const cobra_load *stressor) {
    cobra_load victim = {kind, self->victim_memory, bytes, 1};
    double ratios[VICTIM_TURNS];
    for (int turn = 0; turn < VICTIM_TURNS; turn++) {
        double before = speed_beside(self, victim, stressor == &idle ? NULL : &idle);
        if (isnan(ratios[turn] = speed_beside(self, victim, stressor) / before))
            return NAN;
    }
    return cobra_median(ratios, VICTIM_TURNS);
}

/* Whether `kept` is as it should be. If not, the experiment's conclusion says why. */
static bool check_victim(const setup *self, double kept, bool should_feel, const char *fault) {
    if (should_feel ? kept < FELT : kept >= UNDISTURBED)
        return true;
    return !isnan(kept) &&
           cobra_fail(&self->experiment->conclusion, "%s (a test loop kept %.0f%% of its speed)",
                      fault, 100 * kept);
}

static bool has_own_cores(const setup *self) {
    return check_victim(
        self, kept_speed(self, COBRA_LOAD_ARITHMETIC, 0, &idle), false,
        "its processors slow each other's arithmetic, so they share a core or are busy");
}

static double seconds_a_byte(const setup *self, size_t bytes) {
    double speeds[VICTIM_TURNS];
    for (int turn = 0; turn < VICTIM_TURNS; turn++)
        speeds[turn] = own_speed((cobra_load){COBRA_LOAD_HOLD, self->stressors_memory, bytes, 1});
    return 1 / cobra_median(speeds, VICTIM_TURNS);
}

static bool can_pirate(setup *self) {
    self->hit_seconds = seconds_a_byte(self, shared_bytes(self));
    self->miss_seconds = seconds_a_byte(self, self->large_bytes);
    if (self->miss_seconds < LEAST_CONTRAST * self->hit_seconds)
        return cobra_fail(&self->experiment->conclusion,
                          "the pirate reads memory nearly as fast as the shared cache, so it "
                          "cannot tell what it holds");
    cobra_load flusher = {COBRA_LOAD_HOLD, self->stressors_memory, self->large_bytes, 1};
    double kept = INFINITY; /* a large victim may miss anyway, and a small one defends its lines */
    for (size_t bytes = shared_bytes(self); kept >= FELT && bytes <= self->cores.cache_bytes / 2;
         bytes *= 2)
        kept = kept_speed(self, COBRA_LOAD_HOLD, bytes, &flusher);
    if (isinf(kept))
        return cobra_fail(&self->experiment->conclusion,
                          "the shared cache is little larger than a core's own");
    return check_victim(
        self, kept, true,
        "flooding the cache from one processor does not slow another, so either they "
        "do not share it, or other users of this machine flood it already");
}

static bool can_steal_bandwidth(const setup *self) {
    cobra_load bandit = {COBRA_LOAD_FLOOD, self->stressors_memory, self->large_bytes, 1};
    return check_victim(
               self, kept_speed(self, COBRA_LOAD_STREAM, self->large_bytes, &bandit), true,
               "the cores that are free for the bandit cannot use enough bandwidth to slow "
               "even a pure stream") &&
           check_victim(self, kept_speed(self, COBRA_LOAD_HOLD, shared_bytes(self), &bandit), false,
                        "the bandit also slows reads from the shared cache");
}

static cobra_load stressor_at(const setup *self, size_t point) {
    if (!point)
        return idle;
    if (self->experiment->kind == COBRA_BANDIT)
        return (cobra_load){COBRA_LOAD_FLOOD, self->stressors_memory, self->large_bytes,
                            duties[point]};
    return (cobra_load){COBRA_LOAD_HOLD, self->stressors_memory,
                        in_pieces(cache_parts[point] * (double)self->cores.cache_bytes), 1};
}

static bool time_command(const setup *self, size_t point, double *seconds, double *rate) {
    cobra_stressors *stressors =
        cobra_stressors_start(&self->cores.stressors, stressor_at(self, point), self->error);
    if (!stressors)
        return false;
    double start = cobra_now_in_seconds();
    bool ok = cobra_shell_run(self->experiment->command, self->log, self->error);
    *seconds = cobra_now_in_seconds() - start;
    *rate = cobra_stressors_stop(stressors);
    if (!ok) {
        cobra_error cause = *self->error;
        cobra_shell_show_log(self->log, stderr);
        cobra_fail(self->error, "the command of --%s %s",
                   cobra_experiment_name(self->experiment->kind), cause.message);
    }
    return ok;
}

static cobra_experiment_point point_of(const setup *self, size_t index, double *seconds,
                                       double *rates, int runs) {
    qsort(seconds, (size_t)runs, sizeof *seconds, cobra_compare_doubles);
    cobra_experiment_point point = {
        .seconds = seconds[0], .spread = seconds[1] / seconds[0] - 1, .is_valid = true};
    if (index && self->experiment->kind == COBRA_BANDIT) {
        point.taken = cobra_median(rates, runs);
    } else if (index) {
        double slowing = 1 / cobra_median(rates, runs) - self->hit_seconds;
        point.taken = (double)stressor_at(self, index).bytes;
        point.pirate_misses = fmin(fmax(slowing / (self->miss_seconds - self->hit_seconds), 0), 1);
        point.is_valid = point.pirate_misses <= MOST_PIRATE_MISSES;
    }
    return point;
}

/* The points take turns, so that a drift of the machine touches all alike. */
static bool sweep(const setup *self, int runs) {
    double seconds[COBRA_EXPERIMENT_POINTS][COBRA_MOST_EXPERIMENT_RUNS];
    double rates[COBRA_EXPERIMENT_POINTS][COBRA_MOST_EXPERIMENT_RUNS];
    cobra_experiment *experiment = self->experiment;
    cobra_note("the %s runs the command %d times", cobra_experiment_name(experiment->kind),
               1 + runs * COBRA_EXPERIMENT_POINTS);
    if (!time_command(self, 0, seconds[0], rates[0])) /* to warm the page cache */
        return false;
    for (int run = 0; run < runs; run++)
        for (size_t point = 0; point < COBRA_EXPERIMENT_POINTS; point++)
            if (!time_command(self, point, &seconds[point][run], &rates[point][run]))
                return false;
    for (size_t point = 0; point < COBRA_EXPERIMENT_POINTS; point++)
        experiment->points[experiment->point_count++] =
            point_of(self, point, seconds[point], rates[point], runs);
    cobra_conclude_experiment(experiment);
    return true;
}

static bool sweep_with_log(setup *self, int runs) {
    char *scratch = cobra_scratch_new(self->error);
    if (!scratch)
        return false;
    self->log = concat(scratch, "/log", NULL);
    cobra_shell_catch_interrupts();
    bool ok = sweep(self, runs);
    cobra_scratch_remove(scratch, &(cobra_error){""});
    cobra_shell_pass_on_interrupt();
    free(self->log);
    free(scratch);
    return ok;
}

static bool is_fit(setup *self) {
    cobra_experiment *experiment = self->experiment;
    bool is_pirate = experiment->kind == COBRA_PIRATE;
    if (!cobra_split_cores(&self->cores, is_pirate ? 1 : CPU_SETSIZE, &experiment->conclusion))
        return false;
    experiment->cache_bytes = self->cores.cache_bytes;
    if (sched_setaffinity(0, sizeof self->cores.command, &self->cores.command))
        return cobra_fail(&experiment->conclusion, "programs cannot be bound to cores here");
    self->large_bytes = in_pieces((double)(FLUSHING_FACTOR * self->cores.cache_bytes));
    if (!(self->stressors_memory = cobra_load_memory(self->large_bytes)) ||
        !(self->victim_memory = cobra_load_memory(self->large_bytes)))
        return cobra_out_of_memory(&experiment->conclusion);
    return has_own_cores(self) && (is_pirate ? can_pirate(self) : can_steal_bandwidth(self));
}

bool cobra_run_experiment(cobra_experiment *experiment, int runs, cobra_error *error) {
    setup self = {.experiment = experiment, .error = error};
    cpu_set_t before;
    bool has_affinity = !sched_getaffinity(0, sizeof before, &before), ok = true;
    if (is_fit(&self)) {
        ok = sweep_with_log(&self, runs);
    } else {
        cobra_error reason = experiment->conclusion;
        cobra_fail(&experiment->conclusion, "This machine cannot show it: %s.", reason.message);
    }
    if (has_affinity)
        sched_setaffinity(0, sizeof before, &before);
    free(self.stressors_memory);
    free(self.victim_memory);
    return ok;
}
