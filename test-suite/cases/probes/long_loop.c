/* One counted loop, which a fault ends after a million iterations. */
#include <stddef.h>
#include <sys/mman.h>

__attribute__((noinline)) unsigned sum(const unsigned char *bytes, size_t count) {
    unsigned total = 0;
    for (size_t i = 0; i < count; i++)
        total += bytes[i] + 1;
    return total;
}

int main(int argc, char **argv) {
    (void)argv;
    enum { SIZE = 1 << 20 };
    unsigned char *bytes = mmap(NULL, 2 * SIZE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(bytes + SIZE, SIZE, PROT_NONE);
    if (argc > 1)
        return (int)sum(bytes, 2 * SIZE);
    for (volatile size_t count = 16383; count < 16387; count++)
        if (sum(bytes, count) != count || sum(bytes, 2 * count) != 2 * count)
            return 1;
    return 0;
}
