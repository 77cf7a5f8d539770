/* The choices of the heap that depend on the program. They may cost time or memory, but never
 * change a result. An object file that defines the record replaces the archive's default. */
#ifndef COBRA_RUNTIME_HEAP_POLICY_H
#define COBRA_RUNTIME_HEAP_POLICY_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    /* Free pages that are kept for reuse. The limit starts at the first, and moves towards the
     * second whenever the program needs memory again that the heap had given back. */
    uint32_t least_kept_kib, most_kept_kib;
    /* How far glibc's M_TRIM_THRESHOLD may be raised in the same case. Zero leaves glibc alone. */
    uint32_t most_trim_threshold_kib;
    bool uses_huge_pages; /* if not, the heap gives the kernel no advice on them */
} cobra_heap_choices;

#define COBRA_HEAP_USUAL_LIMITS                                                                    \
    .least_kept_kib = 2 << 10, .most_kept_kib = 64 << 10, .most_trim_threshold_kib = 128 << 10

extern const cobra_heap_choices cobra_heap_policy;

#endif
