#include <math.h>

#include "cobra-opt/explain/what_if/experiment.h"

/* A smaller loss of speed is within what placement and neighbours do anyway. */
#define LEAST_LOSS 0.05

/* Noise beyond this could hide a loss that matters. */
#define MOST_NOISE 0.1

/* A command is called insensitive only if the pirate held this much of the cache. */
#define LEAST_HELD 0.3

#define MEGABYTE (1024.0 * 1024)

const char *cobra_experiment_name(cobra_experiment_kind kind) {
    return kind == COBRA_PIRATE ? "pirate" : "bandit";
}

const char *cobra_finding_name(cobra_finding finding) {
    static const char *const names[] = {"unsupported", "inconclusive", "insensitive", "sensitive"};
    return names[finding];
}

static void conclude_sensitive(cobra_experiment *self, size_t point) {
    double loss = 100 * (1 - cobra_relative_speed(self, point)), taken = self->points[point].taken;
    self->finding = COBRA_SENSITIVE;
    if (self->kind == COBRA_PIRATE)
        cobra_fail(&self->conclusion,
                   "It depends on the shared cache: it loses %.0f%% of its speed when %.1f MB are "
                   "taken. Shrink its data, or keep other programs off its cache.",
                   loss, taken / MEGABYTE);
    else
        cobra_fail(&self->conclusion,
                   "It depends on the memory system: it loses %.0f%% of its speed when %.1f GB/s "
                   "are taken. Move fewer bytes, or keep streaming programs away from it.",
                   loss, taken / 1e9);
}

void cobra_conclude_experiment(cobra_experiment *self) {
    size_t worst = 0, last = 0;
    for (size_t i = 1; i < self->point_count; i++) {
        const cobra_experiment_point *point = &self->points[i];
        double noise = fmax(point->spread + self->points[0].spread, LEAST_LOSS);
        last = point->is_valid ? i : last;
        if (point->is_valid && 1 - cobra_relative_speed(self, i) > noise &&
            point->seconds > self->points[worst].seconds)
            worst = i;
    }
    double taken = self->points[last].taken,
           noise = self->points[last].spread + self->points[0].spread;
    self->finding = COBRA_INCONCLUSIVE;
    if (worst) {
        conclude_sensitive(self, worst);
    } else if (self->kind == COBRA_PIRATE && taken < LEAST_HELD * (double)self->cache_bytes) {
        cobra_fail(&self->conclusion,
                   "The pirate could hold only %.1f MB: the command, or another user of this "
                   "machine, takes the rest back. That much did not slow the command.",
                   taken / MEGABYTE);
    } else if (noise > MOST_NOISE) {
        cobra_fail(&self->conclusion,
                   "Its runs differ by %.0f%%, which could hide a loss. Give it more work, or "
                   "use a quieter machine.",
                   100 * noise);
    } else {
        self->finding = COBRA_INSENSITIVE;
        cobra_fail(&self->conclusion, "It keeps its speed when %.1f %s are taken.",
                   taken / (self->kind == COBRA_PIRATE ? MEGABYTE : 1e9),
                   self->kind == COBRA_PIRATE ? "MB of the shared cache" : "GB/s");
    }
}
