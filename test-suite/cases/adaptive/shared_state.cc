// One hot function that leans on all that new code must share with the old. It is built into a
// program or a library; drive.c calls it.
#include <cstdarg>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>

#include "toll.h"

namespace {

struct Shape {
    virtual ~Shape() = default;
    virtual unsigned area(unsigned side) const = 0;
};

struct Square : Shape {
    unsigned area(unsigned side) const override { return side * side; }
};

struct Guard {
    ~Guard() { unwound++; }
    static inline thread_local unsigned long unwound;
};

struct Wide {
    uint64_t words[5];
};

unsigned long all_calls;
thread_local unsigned long own_calls;
thread_local std::string own_name = "a name too long to lie in place";

enum { STEPS = 64 };

} // namespace

extern "C" int absent(void) __attribute__((weak));

std::unique_ptr<Shape> shape = std::make_unique<Square>();
double factors[] = {1 + 0x1p-30, 1 - 0x1p-30, -1};

NOINLINE unsigned callback(unsigned x) {
    for (int i = 0; i < STEPS; i++)
        x = x * 5 + (x >> 7);
    return x;
}

unsigned (*chosen)(unsigned) = callback;
unsigned long *calls_address = &all_calls;

NOINLINE static Wide rotate(Wide given, unsigned times) {
    while (times--)
        given = {
            {given.words[1], given.words[2], given.words[3], given.words[4], given.words[0] * 3}};
    return given;
}

NOINLINE static long add_up(int count, ...) {
    va_list items;
    va_start(items, count);
    long sum = 0;
    for (unsigned x = 1; count--;) {
        for (int i = 0; i < STEPS; i++)
            x = x * 3 + (x >> 5);
        sum += (long)va_arg(items, double) + x;
    }
    va_end(items);
    return sum;
}

NOINLINE static unsigned interpret(const unsigned char *code, unsigned x) {
    static const void *const handlers[] = {&&twice, &&mix, &&again};
    const unsigned char *next = code;
    int rounds = STEPS;
    goto *handlers[*next++];
twice:
    x *= 2;
    goto *handlers[*next++];
mix:
    x ^= x >> 3 | 1;
    goto *handlers[*next++];
again:
    if (!--rounds)
        return x;
    next = code;
    goto *handlers[*next++];
}

NOINLINE static unsigned check(unsigned x, bool fails) {
    Guard guard;
    x = chosen(x);
    if (fails)
        throw std::range_error(own_name);
    return x;
}

unsigned char program[] = {0, 1, 1, 0, 1, 2};

// The result depends on the seed alone.
extern "C" NOINLINE uint64_t mixed_work(unsigned seed) {
    __atomic_fetch_add(&all_calls, 1, __ATOMIC_RELAXED);
    own_calls++;
    toll();
    require(chosen == callback && calls_address == &all_calls && !absent, "an address");
    // A fused multiply-add would leave 2^-60.
    require(factors[0] * factors[1] + factors[2] == 0, "rounding");
    uint64_t sum = rotate({{seed, 2, 3, 4, 5}}, seed % 8 + STEPS).words[0] + add_up(2, 1.5, 2.5) +
                   interpret(program, seed);
    for (unsigned i = 0; i < STEPS; i++)
        sum += shape->area(seed + i);
    try {
        sum += check(seed, seed % 32 == 31);
    } catch (const std::range_error &error) {
        sum += std::strlen(error.what());
    }
    return sum;
}

extern "C" UNCHANGING unsigned long check_state(unsigned long own, unsigned long all) {
    require(own_calls == own && Guard::unwound == own, "a thread's count");
    require(!all || __atomic_load_n(&all_calls, __ATOMIC_RELAXED) == all, "the shared count");
    return calls_from_new_code;
}
