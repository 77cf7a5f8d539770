/* Turns sensor readings into totals. Which sensor, and in what unit, changes every few seconds, so
 * no build can know either. Prints its own speed twice a second. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { READINGS = 4096, REPORTS_A_JOB = 6 };

typedef struct {
    const char *name;
    uint32_t (*calibrate)(uint32_t);
    uint32_t unit;
} job;

static uint32_t remove_offset(uint32_t reading) {
    return reading - 273;
}

static uint32_t from_gray_code(uint32_t reading) {
    return reading ^ reading >> 1;
}

job jobs[] = {{"temperature", remove_offset, 100}, {"angle", from_gray_code, 360}};
uint32_t readings[READINGS];

__attribute__((noinline)) uint32_t total(const job *now) {
    uint32_t sum = 0;
    for (int i = 0; i < READINGS; i++)
        sum += now->calibrate(readings[i]) / now->unit;
    return sum;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(void) {
    for (uint32_t i = 0; i < READINGS; i++)
        readings[i] = i * 2654435761U;
    double start = seconds();
    for (int report = 0; report < 3 * REPORTS_A_JOB; report++) {
        const job *now = &jobs[report / REPORTS_A_JOB % 2];
        double from = seconds(), batches = 0;
        uint32_t sum = 0;
        for (; seconds() - from < 0.5; batches++)
            sum = total(now);
        printf("%4.1f s  %-12s total %10u  %6.0f million readings a second\n", seconds() - start,
               now->name, sum, batches * READINGS / (seconds() - from) / 1e6);
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
