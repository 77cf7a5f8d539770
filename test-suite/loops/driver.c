/* Runs generated kernels, and is itself always built plain. Usage: PROGRAM train|check|check-heap
 * Prints a line for each: its seed, a hash of its results, a hash of each round's floating-point
 * flags, and its bytes of stack. check-heap takes arrays from malloc, for valgrind. */
#include "driver.h"

#include <err.h>
#include <fenv.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 40,
    MOST_TRIPS = 400, /* well past what a loop watches before it prefetches */
    MOST_ARRAYS = 12,
    ARRAY_BYTES = 1 << 16,
    GUARD_BYTES = 1 << 16, /* whole pages on any machine */
    HANG_SECONDS = 20,
};

typedef struct {
    uint8_t *space, *start;
    size_t size;
} array;

uint32_t *table;
static array arrays[MOST_ARRAYS];
static size_t array_count;
static bool is_training, uses_heap;
static unsigned round_number;
static uint64_t random_state;
static uintptr_t deepest_frame;

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

static uint64_t random_word(void) {
    return mix(mix(0, ++random_state), 1);
}

static uint64_t random_below(uint64_t limit) {
    return random_word() % limit;
}

static bool is_usual(void) {
    return is_training || random_below(3) == 0;
}

/* Within one of a power of two or of its negative, which takes in 0, 1, -1 and each type's ends. */
static uint64_t edge_value(void) {
    static const unsigned ends[] = {0, 0, 0, 7, 8, 15, 16, 31, 31, 32, 63, 63};
    uint64_t bit =
        random_below(4) ? ends[random_below(sizeof ends / sizeof *ends)] : random_below(64);
    uint64_t value = (UINT64_C(1) << bit) + random_below(3) - 1;
    return random_below(2) ? value : -value;
}

static uint64_t random_number(void) {
    uint64_t kind = random_below(4);
    return kind == 0 ? edge_value() : random_word() >> (kind == 1 ? random_below(64) : 0);
}

size_t trips(size_t usual) {
    if (!is_training && round_number < ROUNDS / 4)
        return round_number / 2;
    return is_usual() ? usual : random_below(MOST_TRIPS);
}

uint64_t any_value(uint64_t usual) {
    if (is_usual())
        return usual;
    return random_below(2) ? edge_value() : random_number();
}

uint64_t any_below(uint64_t usual, size_t limit) {
    return is_usual() ? usual : random_below(limit);
}

static void *map_between_guards(size_t size) {
    uint8_t *area =
        mmap(NULL, GUARD_BYTES + size + GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED || mprotect(area + GUARD_BYTES, size, PROT_READ | PROT_WRITE))
        err(1, "cannot map an array");
    return area + GUARD_BYTES;
}

static uint8_t *new_array(size_t size) {
    if (array_count == MOST_ARRAYS || size > ARRAY_BYTES)
        errx(1, "a case has too many arrays, or one too large; raise the driver's limits");
    array *made = &arrays[array_count++];
    size_t offset = random_below(3) ? ARRAY_BYTES - size : 0;
    made->start = uses_heap ? malloc(size) : made->space + offset;
    made->size = size;
    return made->start;
}

static uint64_t release_arrays(uint64_t hash) {
    for (; array_count; array_count--) {
        array *last = &arrays[array_count - 1];
        for (size_t i = 0; i < last->size; i++)
            hash = mix(hash, last->start[i]);
        if (uses_heap)
            free(last->start);
    }
    return hash;
}

void *indices(size_t count, size_t width, uint64_t limit) {
    uint8_t *made = new_array(count * width);
    for (size_t i = 0; i < count; i++) {
        uint64_t value = limit ? random_below(limit) : random_number();
        memcpy(made + i * width, &value, width);
    }
    return made;
}

void *numbers(size_t count, size_t width) {
    return indices(count, width, 0);
}

double *weights(size_t count, unsigned zero_period) {
    static const double extremes[] = {1e-300, 1e300};
    double *made = (double *)new_array(count * sizeof *made);
    for (size_t i = 0; i < count; i++) {
        made[i] = random_below(4) ? (double)(1 + random_below(1000000)) : extremes[random_below(2)];
        if (random_below(zero_period) == 0)
            made[i] = 0;
    }
    return made;
}

uint8_t *selectors(size_t count, unsigned limit, const char *pattern, unsigned stray_percent) {
    uint8_t *made = new_array(count);
    size_t period = strlen(pattern), start = any_below(0, period);
    uint64_t strays = any_below(stray_percent, 100);
    for (size_t i = 0; i < count; i++)
        made[i] = random_below(100) < strays ? (uint8_t)random_below(limit)
                                             : (uint8_t)(pattern[(start + i) % period] - 'a');
    return made;
}

void observe(const void *bytes) {
    (void)bytes;
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (frame < deepest_frame)
        deepest_frame = frame;
}

static void run_case(const loop_case *chosen) {
    uintptr_t top = deepest_frame = (uintptr_t)__builtin_frame_address(0);
    uint64_t results = 0, flags = 0;
    random_state = mix(chosen->seed, (uint64_t)is_training << 32);
    for (round_number = 0; round_number < ROUNDS; round_number++) {
        feclearexcept(FE_ALL_EXCEPT);
        results = mix(results, chosen->run());
        flags = mix(flags, (uint64_t)fetestexcept(FE_ALL_EXCEPT));
        results = release_arrays(results);
    }
    printf("%u %" PRIx64 " %" PRIx64 " %" PRIuPTR "\n", chosen->seed, results, flags,
           top - deepest_frame);
}

/* In a process of its own, so that a crash names its seed and spares the others. */
static void check_case(const loop_case *chosen) {
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        alarm(HANG_SECONDS);
        run_case(chosen);
        _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0)
        err(1, "cannot run seed %u", chosen->seed);
    if (WIFSIGNALED(status))
        printf("%u died: %s\n", chosen->seed, strsignal(WTERMSIG(status)));
    else if (status)
        printf("%u died: status %d\n", chosen->seed, WEXITSTATUS(status));
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "give train, check or check-heap");
    is_training = strcmp(argv[1], "train") == 0;
    uses_heap = strcmp(argv[1], "check-heap") == 0;
    setlinebuf(stdout);
    for (size_t i = 0; i < MOST_ARRAYS; i++)
        arrays[i].space = map_between_guards(ARRAY_BYTES);
    table = map_between_guards(TABLE_SIZE * sizeof *table);
    for (uint32_t i = 0; i < TABLE_SIZE; i++)
        table[i] = (i * 2654435761U >> 9) % TABLE_SIZE;
    for (const loop_case *each = cases; each->run; each++)
        (is_training ? run_case : check_case)(each);
    return 0;
}
