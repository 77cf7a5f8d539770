/* A large value may be a secret, so by default a profile keeps none. Versioned with abi.h. */
#ifndef COBRA_RUNTIME_CORE_SMALL_VALUES_H
#define COBRA_RUNTIME_CORE_SMALL_VALUES_H

#include <stdbool.h>
#include <stdint.h>

#define COBRA_SMALL_VALUES 65536

/* A probe adds one of these to its table's number, unless all values are wanted. */
enum { COBRA_ONLY_SMALL_UNSIGNED = 1 << 29, COBRA_ONLY_SMALL_SIGNED = 1 << 30 };

static inline bool cobra_is_small(uint64_t value, bool is_signed) {
    return value < COBRA_SMALL_VALUES || (is_signed && -value < COBRA_SMALL_VALUES);
}

#endif
