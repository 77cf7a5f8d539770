/* One function of 64 stages, far larger than an instruction cache. The cure is to repeat each
 * stage for many items before going on to the next. */
#include "kernels.h"

enum { STAGES = 64, ITEMS = 64 };

static uint32_t *fields;

static void make_fields(void) {
    fields = random_numbers(64, UINT32_MAX);
}

#define TIMES_8(part) part() part() part() part() part() part() part() part()

#define RULE_(n) score += (field ^ 0x1234567890abUL * n) * (0x10000000001UL + 2UL * n);
#define RULE__(n) RULE_(n)
#define RULE() RULE__(__COUNTER__)
#define RULES_8() RULE() RULE() RULE() RULE() RULE() RULE() RULE() RULE()
#define RULES_64() RULES_8() RULES_8() RULES_8() RULES_8() RULES_8() RULES_8() RULES_8() RULES_8()
#define STAGE()                                                                                    \
    for (int left = together; left; left--) {                                                      \
        uint64_t field = item[left % 64];                                                          \
        RULES_64()                                                                                 \
    }
#define STAGES_8() STAGE() STAGE() STAGE() STAGE() STAGE() STAGE() STAGE() STAGE()

static size_t score_rules(int thread UNUSED) {
    const volatile uint32_t *item = fields;
    uint64_t score = 0;
    int together = cured ? ITEMS : 1;
    for (int done = 0; done < ITEMS; done += together) {
        TIMES_8(STAGES_8)
    }
    sink = score;
    return STAGES * ITEMS;
}

const kernel fetch_kernels[] = {KERNEL(score_rules, "instruction-fetch", 1, make_fields), {0}};
