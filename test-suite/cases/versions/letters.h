/* Runs a fixed amount of work for each letter of a schedule, and prints a checksum.
 * Usage: PROGRAM [SCHEDULE [BATCHES_PER_PHASE [SEED]]] */
#ifndef CASES_VERSIONS_LETTERS_H
#define CASES_VERSIONS_LETTERS_H

#include "../common.h"

static inline uint64_t seed_of(int argc, char **argv) {
    return argument(argc, argv, 3, 1) * 2654435761u + 1;
}

static inline int run_letters(int argc, char **argv, uint64_t (*run_batch)(int phase, uint64_t)) {
    uint64_t sum = 0;
    for (const char *letter = argc > 1 ? argv[1] : "ab"; *letter; letter++)
        for (uint64_t batch = argument(argc, argv, 2, 1000); batch; batch--)
            sum = sum * 31 + run_batch(*letter - 'a', batch);
    printf("%llu\n", (unsigned long long)sum);
    return 0;
}

#endif
