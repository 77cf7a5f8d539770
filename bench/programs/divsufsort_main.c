/* Usage: divsufsort FILE SEARCHES. Indexes a text, checks the index, and looks up pieces of it. */
#include "common.h"
#include "divsufsort.h"

#include <stdint.h>

enum { PATTERN_SIZE = 12 };

int main(int argc, char **argv) {
    require(argc == 3, "usage: FILE SEARCHES");
    size_t size;
    const sauchar_t *text = (const sauchar_t *)read_file(argv[1], &size);
    saidx_t *suffixes = malloc(size * sizeof *suffixes);
    require(suffixes && size > PATTERN_SIZE, "malloc");
    require(divsufsort(text, suffixes, size) == 0, "sort");
    require(sufcheck(text, suffixes, size, 0) == 0, "check");

    uint64_t state = size, matches = 0, positions = 0;
    for (int left = atoi(argv[2]); left > 0; left--) {
        state = state * 6364136223846793005u + 1;
        const sauchar_t *pattern = text + (state >> 32) % (size - PATTERN_SIZE);
        saidx_t first;
        matches += sa_search(text, size, pattern, PATTERN_SIZE, suffixes, size, &first);
        positions += suffixes[first];
    }
    printf("%ju %ju\n", (uintmax_t)matches, (uintmax_t)positions);
    return 0;
}
