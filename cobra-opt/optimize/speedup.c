#include "cobra-opt/optimize/speedup.h"

#include <math.h>

/* The builds replace each other, so their runs cannot alternate. Between the two series a shared
 * machine's speed drifts by about this much, even when its pace seems steady. */
static const double least_drift = 0.03;

/* A drift this large means that the load changed, and that another try would tell more. */
static const double worrying_drift = 0.15;

/* Below this, starting the shell and the program is a good part of the time. */
static const double shortest_telling_seconds = 0.05;

/* Peak memory may grow by this factor, or by this much if that is more. */
static const double most_memory_growth = 1.1, spare_megabytes = 8;

void cobra_timings_add(cobra_timings *timings, double seconds, double pace) {
    double value = log(seconds), distance = value - timings->log_mean;
    timings->runs++;
    timings->total_seconds += seconds;
    timings->log_pace_sum += log(pace);
    timings->log_mean += distance / (double)timings->runs;
    timings->log_squares += distance * (value - timings->log_mean);
}

static double variance(const cobra_timings *timings) {
    return timings->log_squares / (double)(timings->runs - 1);
}

/* Student's t for a two-sided 95% interval. Past the table, a fit that errs on the wide side. */
static double student_t(long degrees) {
    static const double table[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306};
    enum { TABLE_SIZE = sizeof table / sizeof *table };
    return degrees <= TABLE_SIZE ? table[degrees - 1] : 1.96 + 2.75 / (double)degrees;
}

/* Welch's interval, with the smaller series' degrees of freedom: the cautious choice. */
static double log_margin(const cobra_timings *a, const cobra_timings *b) {
    double standard_error = sqrt(variance(a) / (double)a->runs + variance(b) / (double)b->runs);
    long fewest_runs = a->runs < b->runs ? a->runs : b->runs;
    return student_t(fewest_runs - 1) * standard_error;
}

static double drift_between(const cobra_timings *a, const cobra_timings *b) {
    double change = a->log_pace_sum / (double)a->runs - b->log_pace_sum / (double)b->runs;
    return fmax(least_drift, expm1(fabs(change)));
}

static double log_noise(const cobra_timings *a, const cobra_timings *b) {
    return log_margin(a, b) + log1p(drift_between(a, b));
}

double cobra_speedup(const cobra_timings *before, const cobra_timings *after) {
    return exp(before->log_mean - after->log_mean);
}

bool cobra_is_clear_gain(const cobra_timings *before, const cobra_timings *after) {
    return before->log_mean - after->log_mean > log_noise(before, after);
}

bool cobra_is_clear_loss(const cobra_timings *before, const cobra_timings *after) {
    return exp(after->log_mean) >= shortest_telling_seconds &&
           after->log_mean - before->log_mean > log_noise(before, after);
}

double cobra_peak_megabytes(const cobra_timings *timings) {
    return timings->peak_bytes_sum / (double)timings->runs / (1 << 20);
}

bool cobra_needs_more_memory(const cobra_timings *before, const cobra_timings *after) {
    double had = cobra_peak_megabytes(before);
    return cobra_peak_megabytes(after) > fmax(had * most_memory_growth, had + spare_megabytes);
}

static void print_timings(FILE *stream, const char *label, const cobra_timings *timings) {
    fprintf(stream, "%-11s%.3f s, varying by %.1f%% over %ld runs\n", label, exp(timings->log_mean),
            100 * expm1(sqrt(variance(timings))), timings->runs);
}

void cobra_print_speedup(FILE *stream, const cobra_timings *plain, const cobra_timings *optimised) {
    double gain = plain->log_mean - optimised->log_mean, drift = drift_between(plain, optimised);
    double margin = log_noise(plain, optimised);
    if (drift > worrying_drift)
        fputs("The machine's speed changed between the two timings; try again when it is idle.\n",
              stream);
    if (exp(plain->log_mean) < shortest_telling_seconds)
        fputs("The command is too short to time well; give --measure a longer one.\n", stream);
    print_timings(stream, "Plain:", plain);
    print_timings(stream, "Optimised:", optimised);
    fprintf(stream,
            "Speed-up:  %.2fx (95%% interval %.2fx to %.2fx, with %.0f%% added for drift)\n",
            exp(gain), exp(gain - margin), exp(gain + margin), 100 * drift);
    if (gain + margin < 0)
        fputs("That is a loss: the optimised build is slower than the plain one.\n", stream);
    else if (gain - margin <= 0)
        fputs("That is within the noise: these runs show neither a gain nor a loss.\n", stream);
}
