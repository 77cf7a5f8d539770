/* Callbacks and callers whose target features differ. Only a fused multiply-add leaves the
 * rounding error of a square. */
#include <immintrin.h>
#include <stdio.h>

#define ERROR_OF_SQUARE                                                                            \
    double square = x * x;                                                                         \
    return x * x - square

typedef double callback(double);

static double unfused(double x) {
    ERROR_OF_SQUARE;
}

__attribute__((target("fma"))) static double fused(double x) {
    ERROR_OF_SQUARE;
}

__attribute__((target("fma"), always_inline)) static inline double always_fused(double x) {
    ERROR_OF_SQUARE;
}

__attribute__((target("bmi2"))) static double extract(double x) {
    return _pext_u32(x * 1000, 0x5555);
}

#define SUM(name, ...)                                                                             \
    __attribute__((noinline, __VA_ARGS__)) double name(callback *f, int count) {                   \
        double sum = 0;                                                                            \
        for (int i = 0; i < count; i++)                                                            \
            sum += f(i * 0.1);                                                                     \
        return sum;                                                                                \
    }

SUM(flat_fused, flatten)
SUM(flat_extract, flatten)
SUM(usual, used)
SUM(fusing, target("fma"))

int main(void) {
    callback *volatile callbacks[] = {fused, extract, always_fused, unfused};
    volatile int count = 100000;
    printf("%g %g\n", flat_fused(callbacks[0], count), flat_extract(callbacks[1], count));
    printf("%g %g\n", usual(callbacks[2], count), fusing(callbacks[3], count));
}
