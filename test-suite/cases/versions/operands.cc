// A stride, a size, a virtual call and a divisor, all set by the argument.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define NOINLINE __attribute__((noinline))

enum { COUNT = 1000, WIDEST = 64 };

struct Scale {
    virtual unsigned apply(unsigned x) const = 0;
    int *calls;
};

struct Twice : Scale {
    unsigned apply(unsigned x) const override { return ++*calls, x * 2; }
};

struct Flip : Scale {
    unsigned apply(unsigned x) const override { return ~x; }
};

struct Fickle;
using Step = unsigned(Fickle *, unsigned);
struct Fickle {
    Step *step;
    unsigned divisor;
};

static unsigned steady(Fickle *, unsigned x) {
    return x + 1;
}

static unsigned restless(Fickle *self, unsigned x) {
    if (x == COUNT / 2) {
        self->step = steady;
        self->divisor++;
    }
    return x;
}

NOINLINE unsigned strided(const unsigned char *bytes, int stride, int count) {
    unsigned sum = 0;
    for (int i = 0; i < count; i++)
        sum += bytes[i * stride];
    return sum;
}

NOINLINE void sized(unsigned char *to, const unsigned char *from, size_t size) {
    memmove(to, from, size);
}

NOINLINE unsigned scaled(const Scale *scale, unsigned count) {
    unsigned sum = 0;
    for (unsigned i = 0; i < count; i++)
        sum ^= scale->apply(sum + i);
    return sum;
}

NOINLINE unsigned fickle(Fickle *self, unsigned count) {
    unsigned sum = 0;
    for (unsigned i = 0; i < count; i++)
        sum += self->step(self, i) / self->divisor;
    return sum;
}

int main(int, char **argv) {
    static unsigned char bytes[COUNT * WIDEST];
    int number = atoi(argv[1]), calls = 0, count = COUNT - number;
    Twice twice;
    Flip flip;
    twice.calls = &calls;
    unsigned sum = 0;
    for (int round = 0; round < 20; round++) {
        sum += strided(bytes, number, count); // first, since the first values are all sampled
        for (int i = 0; i < count; i++) {
            bytes[i] = sum + i;
            sized(bytes + i * 7, bytes + i, number * 8);
        }
        Fickle changing = {number % 2 ? restless : steady, (unsigned)number};
        sum += fickle(&changing, count) + scaled(number % 2 ? (Scale *)&twice : &flip, count);
    }
    printf("%u %d\n", sum, calls);
}
