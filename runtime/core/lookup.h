/* How a probe finds the calling thread's memory. Versioned with abi.h.
 *
 * An image has two thread-local words, whatever its number of files. They hold the address of the
 * thread's counters and that of its private memory, each plus COBRA_BIAS, and are zero at first.
 * A unit's offsets into those are stored minus COBRA_BIAS. So one addition gives the address, and
 * its sign tells whether the thread has yet to call COBRA_ATTACH.
 *
 * Position-independent code reads a word at its COBRA_WORD_OFFSETS from the thread pointer. That
 * needs neither a relocation nor a call. Until the image has started, and for ever if the loader
 * gave it dynamic TLS, the offsets lead to a word of libc's that is far below the bias. */
#ifndef COBRA_RUNTIME_CORE_LOOKUP_H
#define COBRA_RUNTIME_CORE_LOOKUP_H

#include "runtime/core/abi.h"

#define COBRA_WORDS COBRA_VERSIONED(__cobra_words)
#define COBRA_WORD_OFFSETS COBRA_VERSIONED(__cobra_word_offsets)
#define COBRA_HAS_WORDS COBRA_VERSIONED(__cobra_has_words) /* a bool: TLS may be touched */

#define COBRA_BIAS (INT64_C(1) << 62)

enum { COBRA_COUNTERS_WORD, COBRA_PRIVATE_WORD, COBRA_WORD_COUNT };

static inline int cobra_word_of(cobra_area area) {
    return area == COBRA_AREA_COUNTERS ? COBRA_COUNTERS_WORD : COBRA_PRIVATE_WORD;
}

#define COBRA_WORDS_NAME COBRA_SPELL(COBRA_WORDS)

/* These leave the offset of COBRA_WORDS from the thread pointer in rax or x0. They go through a TLS
 * descriptor, for which the loader gives static TLS if it has some to spare, and does not insist.
 * `between` runs while that register holds the descriptor. `r` and `i` are how the assembly's
 * reader wants the marks of a register and of an immediate. The call may come from a leaf, so it
 * steps over the red zone. Some versions of glibc let it change the vector registers. */
#define COBRA_FIND_WORDS_X86(r, i, between)                                                        \
    "mov " r "rsp, " r "r11; sub " i "128, " r "rsp; and " i "-16, " r "rsp\n"                     \
    "lea " COBRA_WORDS_NAME "@tlsdesc(" r "rip), " r "rax\n" between "call *" COBRA_WORDS_NAME     \
    "@tlscall(" r "rax)\n"                                                                         \
    "mov " r "r11, " r "rsp"

#define COBRA_FIND_WORDS_AARCH64(between)                                                          \
    "adrp x0, :tlsdesc:" COBRA_WORDS_NAME "\n"                                                     \
    "ldr x1, [x0, :tlsdesc_lo12:" COBRA_WORDS_NAME "]\n"                                           \
    "add x0, x0, :tlsdesc_lo12:" COBRA_WORDS_NAME "\n" between ".tlsdesccall " COBRA_WORDS_NAME    \
    "\n"                                                                                           \
    "blr x1"

#endif
