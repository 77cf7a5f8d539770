/* Prints, for blocks of several sizes, whether one mapping holds it and asks for huge pages. */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *describe(const char *block, size_t size) {
    FILE *maps = fopen("/proc/self/smaps", "r");
    const char *kind = "split";
    uintptr_t start = 0, end = 0, low, high;
    for (char line[1024]; fgets(line, sizeof line, maps);) {
        if (sscanf(line, "%lx-%lx", &low, &high) == 2)
            start = low, end = high;
        else if (!strncmp(line, "VmFlags:", 8) && start <= (uintptr_t)block &&
                 (uintptr_t)block + size + 8 <= end)
            kind = strstr(line, " hg") ? "huge" : "plain";
    }
    fclose(maps);
    return kind;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        size_t size = strtoull(argv[i], NULL, 0);
        errno = EDOM;
        char *volatile block = malloc(size);
        printf("%s\n", errno == EDOM ? describe(block, size) : "errno");
    }
}
