/* Divides edge values by each other, in loops that trained on other divisors. With an argument it
 * then divides by zero, or the least integer by -1. */
#include <stdint.h>
#include <stdio.h>

enum { COUNT = 400 };

#define DIVIDE(name, type)                                                                         \
    __attribute__((noinline)) uint64_t name(const uint64_t *values, int count, type divisor) {     \
        uint64_t sum = 0;                                                                          \
        for (int i = 0; i < count; i++) {                                                          \
            type value = (type)values[i];                                                          \
            sum = (sum * 31 + (uint64_t)(value / divisor)) * 31 + (uint64_t)(value % divisor);     \
        }                                                                                          \
        return sum;                                                                                \
    }

DIVIDE(unsigned32, uint32_t)
DIVIDE(signed32, int32_t)
DIVIDE(unsigned64, uint64_t)
DIVIDE(signed64, int64_t)

int main(int argc, char **argv) {
    static uint64_t values[COUNT];
    for (int i = 0; i < COUNT; i++) {
        uint64_t near_power = (UINT64_C(1) << i / 6 % 64) + i % 3 - 1;
        values[i] = i >= 6 * 64 ? values[i - 1] * 6364136223846793005U + 1
                    : i % 6 < 3 ? near_power
                                : -near_power;
    }
    uint64_t sum = 0;
    for (int i = 0; i < COUNT; i++) {
        uint64_t by = values[i];
        sum += (uint32_t)by ? unsigned32(values, COUNT, (uint32_t)by) : 0;
        sum += (uint32_t)by + 1 > 1 ? signed32(values, COUNT, (int32_t)by) : 0;
        sum += by ? unsigned64(values, COUNT, by) : 0;
        sum += by + 1 > 1 ? signed64(values, COUNT, (int64_t)by) : 0;
    }
    printf("%llu\n", (unsigned long long)sum);
    if (argc > 1)
        return (int)signed64(values, COUNT, argv[1][0] == '0' ? 0 : -1);
}
