/* Calls that the optimiser can neither drop nor merge, and that need no other file. */
#ifndef CASES_CODE_EFFECTS_H
#define CASES_CODE_EFFECTS_H

#define NOINLINE __attribute__((noinline))

#define EFFECT(name)                                                                               \
    __attribute__((weak)) void name(void) {}

#ifdef __cplusplus
extern "C" {
#endif

EFFECT(first)
EFFECT(second)
EFFECT(third)
EFFECT(fourth)
EFFECT(never)

#ifdef __cplusplus
}
#endif

#endif
