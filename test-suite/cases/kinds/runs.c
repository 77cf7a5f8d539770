/* Loops whose trips follow one another in known ways. Usage: runs KERNEL SEED ROUNDS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

enum { SIZE = 3000 };

static unsigned char bytes[SIZE + 32];
static unsigned cells[256], state;

static unsigned random_below(unsigned bound) {
    state = state * 1664525 + 1013904223;
    return (state >> 12) % bound;
}

/* Records of two letters and a separator, with a stray letter now and then. */
static void make_records(unsigned stray_one_in) {
    for (int i = 0, place = 0; i < SIZE; i++) {
        place += random_below(stray_one_in) != 0;
        bytes[i] = place % 3 ? 'a' + random_below(26) : ',';
    }
}

#define SCAN                                                                                       \
    for (const unsigned char *next = bytes; *next != '\0' && sum != 1; next++) {                   \
        if (*next == ',') {                                                                        \
            cells[word & 255] += sum++;                                                            \
            word = 0;                                                                              \
        } else {                                                                                   \
            word = word * 31 + *next;                                                              \
            cells[*next]++;                                                                        \
        }                                                                                          \
    }                                                                                              \
    return sum + word

NOINLINE unsigned records(unsigned sum, unsigned word) {
    SCAN;
}

NOINLINE unsigned noise(unsigned sum, unsigned word) {
    SCAN;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        unsigned (*run)(unsigned, unsigned);
        unsigned stray_one_in;
    } kernels[] = {{"records", records, 100}, {"noise", noise, 2}};
    if (argc != 4)
        return 2;
    state = atoi(argv[2]);
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        if (strcmp(argv[1], "all") != 0 && strcmp(argv[1], kernels[i].name) != 0)
            continue;
        make_records(kernels[i].stray_one_in);
        unsigned result = 2;
        for (int round = atoi(argv[3]); round--;)
            result = kernels[i].run(result | 2, round);
        for (int cell = 0; cell < 256; cell++)
            result = result * 33 + cells[cell];
        printf("%s %u\n", kernels[i].name, result);
    }
}
