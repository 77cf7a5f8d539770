// Loops of many shapes, whose results must not depend on where they are cut into stretches.
// They also run in threads, and across a fork.
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define LOOP __attribute__((noinline)) static uint64_t

using Rows = std::vector<uint32_t>;

static uint64_t mix(uint64_t sum, uint64_t x) {
    return sum * 31 + x;
}

LOOP upward(const Rows &rows) {
    uint64_t sum = 0;
    for (int i = 0; i < (long)rows.size(); i += 3)
        sum = mix(sum, rows[i]);
    return sum;
}

LOOP downward(const uint32_t *rows, int64_t last) {
    uint64_t sum = 0;
    for (int64_t i = last; i >= -1; i -= 2)
        sum = mix(sum, rows[i + 1]);
    return sum;
}

LOOP by_pointer(const Rows &rows) {
    uint64_t sum = 0;
    for (uint32_t row : rows)
        sum = row & 1 ? mix(sum, row) : sum - 1;
    return sum;
}

LOOP wrapping(uint8_t first, uint8_t end) {
    uint64_t sum = 0;
    for (uint8_t i = first; i != end; i += 7)
        sum = mix(sum, i);
    return sum;
}

LOOP to_the_largest(uint64_t first, uint64_t last) {
    uint64_t sum = 0;
    for (uint64_t i = first; i <= last; i++) {
        sum = mix(sum, i);
        if (sum % 1009 == 0)
            break;
    }
    return sum;
}

LOOP growing(Rows rows) {
    for (size_t i = 0; i < rows.size(); i++)
        if (rows[i] % 3 == 0 && rows[i])
            rows.push_back(rows[i] / 3);
    return mix(rows.size(), rows.back());
}

LOOP nested(const Rows &rows) {
    uint64_t sum = 0;
    for (uint32_t row : rows) {
        do {
            sum = mix(sum, row);
            if (sum % 4001 == 0)
                return ~sum;
        } while (row >>= 5);
    }
    return sum;
}

LOOP checked(uint32_t row) {
    if (row % 97 == 0)
        throw row;
    return row;
}

LOOP throwing(const Rows &rows) {
    uint64_t sum = 0;
    try {
        for (size_t i = 0; i < rows.size(); i++) {
            Rows owned(2, rows[i]);
            try {
                sum = mix(sum, checked(owned[1]));
            } catch (uint32_t row) {
                if (i > rows.size() / 2)
                    throw;
                sum += row;
            }
        }
    } catch (uint32_t row) {
        sum ^= row;
    }
    return sum;
}

LOOP recursive(unsigned depth) {
    uint64_t sum = depth;
    for (unsigned i = 0; i < depth; i++)
        sum = mix(sum, recursive(i));
    return sum;
}

static uint64_t all_loops(unsigned seed) {
    Rows rows(500 + seed);
    for (uint32_t &row : rows)
        row = seed = seed * 1664525 + 1013904223;
    const uint64_t results[] = {
        upward(rows),
        downward(rows.data(), (int64_t)rows.size() - 2),
        by_pointer(rows),
        by_pointer({}),
        wrapping(seed, seed >> 8),
        to_the_largest(-(uint64_t)(seed % 64) - 1, ~uint64_t{0} - (seed & 1)),
        growing(rows),
        nested(rows),
        throwing(rows),
        recursive(6 + seed % 3)};
    uint64_t sum = 0;
    for (uint64_t result : results)
        sum = mix(sum, result);
    return sum;
}

extern "C" int run(int argc, char **argv) {
    unsigned seed = argc > 1 ? atoi(argv[1]) : 1;
    uint64_t in_thread = 0;
    std::thread other([&] { in_thread = all_loops(seed + 1); });
    uint64_t sum = all_loops(seed);
    other.join();
    if (fork() == 0)
        _exit(all_loops(seed + 2) % 251);
    int status = 0;
    wait(&status);
    return printf("%" PRIu64 " %" PRIu64 " %d\n", sum, in_thread, status) < 0;
}

#ifndef AS_LIBRARY
int main(int argc, char **argv) {
    return run(argc, argv);
}
#endif
