// What C++ adds to a body that debug information or LTO might disturb.
#include "effects.h"

struct Base {
    virtual ~Base() { first(); }
    virtual int weigh(int value) const { return value; }
};

struct Derived : Base {
    int weigh(int value) const override {
        if (value % 50 == 0)
            throw value;
        return value * 2;
    }
};

template <typename Work>
static int repeat(int times, Work work) {
    int total = 0;
    while (times--) {
        try {
            total += work(times);
        } catch (int) {
            continue;
        }
    }
    return total;
}

NOINLINE int weigh_all(const Base &scale) {
    static const Base fallback;
    const int extras[] = {1, 2, 3};
    return repeat(200, [&](int value) {
        for (int extra : extras)
            value += value % 2 ? extra : 0;
        return (value % 7 ? scale : fallback).weigh(value);
    });
}

int main() {
    return weigh_all(Derived()) == 0;
}
