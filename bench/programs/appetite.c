/* Chases pointers, or streams, through data of a given size, which must be a power of two.
 * Usage: appetite chase|stream KILOBYTES MILLIONS_OF_STEPS */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, LINE_WORDS = 8 };

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    size_t bytes = strtoul(argv[2], NULL, 10) << 10, count = bytes / sizeof(uint64_t);
    size_t room = (bytes / HUGE_PAGE + 1) * HUGE_PAGE, steps = strtoul(argv[3], NULL, 10) * 1000000;
    uint64_t *words = aligned_alloc(HUGE_PAGE, room), result = 0;
    if (!words || !count)
        return 1;
    madvise(words, room, MADV_HUGEPAGE);
    memset(words, 0, bytes);
    for (size_t at = 0; at < count; at += LINE_WORDS)
        words[at] = (at * 1664525 + 1013904223UL * LINE_WORDS) % count;
    if (!strcmp(argv[1], "chase"))
        while (steps--)
            result = words[result];
    else
        for (size_t pass = 0; pass < steps / count; pass++)
            for (size_t i = 0; i < count; i++)
                result += words[i] ^ pass;
    printf("%llu\n", (unsigned long long)result);
}
