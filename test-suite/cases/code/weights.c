/* Branches, a switch, a select and a loop with known counts, and a function that never runs. */
#include "effects.h"

NOINLINE void branches(int i) {
    if (i % 10 == 0)
        first();
    else
        second();
    if (i < 0)
        never();
}

NOINLINE void switches(int i) {
    switch (i % 10) {
    case 0:
    case 4:
    case 7:
        first();
        break;
    case 1:
        second();
        __attribute__((fallthrough));
    case 2:
        third();
        break;
    case -1:
        never();
        break;
    default:
        fourth();
    }
}

NOINLINE int selects(int i, int low, int high) {
    return i > 249 ? high : low;
}

NOINLINE void loops(int trips) {
    for (int i = 0; i < trips; i++)
        first();
    second();
}

static void small(int condition) {
    if (condition)
        third();
}

NOINLINE void mostly(int i) {
    small(i % 100 != 0);
}

NOINLINE void seldom(int i) {
    small(i % 100 == 0);
}

NOINLINE void untrained(int i) {
    if (i)
        first();
    second();
}

int main(int argc, char **argv) {
    int total = 0;
    for (int i = 0; i < 1000; i++) {
        branches(i);
        switches(i);
        total += selects(i, argc, 2);
        loops(i % 2 ? 20 : 0);
        mostly(i);
        seldom(i);
    }
    if (argv[1])
        untrained(total);
}
