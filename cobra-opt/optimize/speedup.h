/* The statistics of a speed-up. Times are compared by their logarithms, so the result is a ratio of
 * geometric means, and a gain and the loss that undoes it are equally wide. */
#ifndef COBRA_OPT_OPTIMIZE_SPEEDUP_H
#define COBRA_OPT_OPTIMIZE_SPEEDUP_H

#include <stdbool.h>
#include <stdio.h>

/* Starts as {0}. */
typedef struct {
    long runs;
    double total_seconds;
    double log_mean, log_squares; /* the mean, and the sum of squared distances from it */
    double log_pace_sum;
    double peak_bytes_sum;
} cobra_timings;

/* Adds a run. `pace` is how fast the machine was just then, in any unit. */
void cobra_timings_add(cobra_timings *timings, double seconds, double pace);

double cobra_speedup(const cobra_timings *before, const cobra_timings *after);

/* Whether the whole of the speed-up's interval lies above 1. */
bool cobra_is_clear_gain(const cobra_timings *before, const cobra_timings *after);

/* Whether the whole interval lies below 1, for a command that is long enough to time. */
bool cobra_is_clear_loss(const cobra_timings *before, const cobra_timings *after);

/* The mean of the runs' peak memory. */
double cobra_peak_megabytes(const cobra_timings *timings);

/* Whether that grew by more than any speed-up is worth. */
bool cobra_needs_more_memory(const cobra_timings *before, const cobra_timings *after);

/* Prints both timings, the speed-up with its interval, and a verdict unless it is a clear gain.
 * Each side needs two runs or more. */
void cobra_print_speedup(FILE *stream, const cobra_timings *plain, const cobra_timings *optimised);

#endif
