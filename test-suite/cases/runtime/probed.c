#include "scenario.h"

#include <stdarg.h>

#include "probed.h"

char copy_source[64], copy_target[64];

void probed_work(int batches) {
    work(batches);
}

long spell_integers(long a, long b, long c, long d, long e, long f) {
    return ((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + f;
}

double spell_doubles(double a, double b, double c, double d, double e, double f, double g,
                     double h) {
    return ((((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + f) * 10 + g) * 10 + h;
}

double spell_pairs(pair a, pair b, long double c) {
    return (((a[0] * 10 + a[1]) * 10 + b[0]) * 10 + b[1]) * 10 + (double)c;
}

WIDE double spell_quads(quad a, quad b) {
    quad both = a * 10000 + b;
    return ((both[0] * 10 + both[1]) * 10 + both[2]) * 10 + both[3];
}

double spell_list(int count, ...) {
    va_list digits;
    double spelt = 0;
    va_start(digits, count);
    while (count--)
        spelt = spelt * 10 + va_arg(digits, double);
    va_end(digits);
    return spelt;
}

double sample_then_spell(double (*spell)(pair, pair, long double), pair a, pair b, int size) {
    memcpy(copy_target, copy_source, (size_t)size);
    return spell(a, b, 5);
}
