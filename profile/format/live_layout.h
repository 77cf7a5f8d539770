/* The files that a running program keeps in a profile folder; docs/profile-format.md draws them.
 * This header is all that the runtime takes from profile/. Integers are little-endian.
 *
 *   KEY.units      what one linked image counts: a header, then its units' descriptions
 *   KEY-N.counts   one thread's block: a header, then the slots
 *   KEY-N.spare    several blocks, for a process that can no longer open files
 *
 * KEY is 16 hex digits. Files get these names only once they are whole. The slots of a block are
 * 64-bit words: the counters of every unit in order, then the value tables of every unit. */
#ifndef COBRA_PROFILE_FORMAT_LIVE_LAYOUT_H
#define COBRA_PROFILE_FORMAT_LIVE_LAYOUT_H

#include <stdint.h>

#define COBRA_FORMAT_MAJOR 1
#define COBRA_FORMAT_MINOR 0

#define COBRA_UNITS_SUFFIX ".units"
#define COBRA_COUNTS_SUFFIX ".counts"
#define COBRA_SPARE_SUFFIX ".spare"

#define COBRA_UNITS_MAGIC 0x554c4152424f4389ULL        /* "\x89COBRALU" */
#define COBRA_BLOCK_MAGIC 0x424c4152424f4389ULL        /* "\x89COBRALB" */
#define COBRA_OBSERVATIONS_MAGIC 0x4f4c4152424f4389ULL /* "\x89COBRALO" */
#define COBRA_SEALED_MAGIC 0x46504152424f4389ULL       /* "\x89COBRAPF" */

/* Every file starts with this. */
typedef struct {
    uint64_t magic;
    uint32_t major, minor;
} cobra_file_header;

typedef struct {
    cobra_file_header file;
    uint64_t key; /* cobra_key_add over the units' checksums, in order, from 0 */
    uint64_t unit_count;
} cobra_units_header;

/* Starts each description. The next one follows at once. */
typedef struct {
    uint64_t checksum; /* XXH3-64 of the rest of the description */
    uint32_t size;     /* in bytes, with this header; a multiple of 8 */
    uint32_t counter_count;
    uint32_t table_count;
    uint32_t cell_count; /* that it needs in a block, which has the most that any unit does */
} cobra_unit_header;

/* A thread's counts are the sums of all blocks with the key, modulo 2^64: cobra_reset() takes its
 * counts back by adding their negatives to a block of its own. A reader that races a reset may see
 * a sum with the top bit set, which stands for zero. */
typedef struct {
    cobra_file_header file;
    uint64_t key;
    uint64_t block_size;  /* in bytes, with this header, padding and a cobra_block_tail */
    uint64_t block_count; /* in this file; a later block whose magic is zero was never used */
    uint32_t owner;       /* a spare block's process, or zero; readers ignore it */
    /* For the monitor alone: who counts here now, and where the block lies in that process. */
    uint32_t thread;
    uint64_t run; /* the id in its N.run, or zero; written last */
    uint64_t address;
} cobra_block_header;

/* The process that holds a file, where locks cannot say; see runtime/core/holder.h. Elsewhere it is
 * all zero. Readers of counts ignore it. */
typedef struct {
    uint64_t ipc_namespace; /* or zero, if nobody can tell when the holder has gone */
    uint32_t segment;       /* a System V id in that namespace */
    uint32_t size;          /* arbitrary, which tells the segment from a later one with its id */
} cobra_holder;

/* Enough for the three targets that LLVM promotes to stand out from a long tail. */
#define COBRA_TABLE_VALUES 8

/* The heaviest values that one site has seen. A sample weighs the executions that it stands for. */
typedef struct {
    uint64_t total_weight; /* of all samples, kept or not */
    struct {
        uint64_t value, weight; /* free if the weight is zero */
    } values[COBRA_TABLE_VALUES];
} cobra_value_table;

/* A sealed file is a file header, sections, and the XXH3-64 of all that came before. */
typedef struct {
    uint32_t kind;
    uint32_t reserved; /* zero */
    uint64_t size;     /* of the payload that follows, without padding */
} cobra_section_header;

/* cobra_snapshot() writes one section of this kind an image: the content of its KEY.units, then
 * the slots of one or more blocks, without headers or padding. */
#define COBRA_SECTION_SNAPSHOT 0x50414e53u /* "SNAP" */

static inline uint64_t cobra_key_add(uint64_t key, uint64_t checksum) {
    return (key << 23 | key >> 41) * 0x9e3779b97f4a7c15ULL + checksum;
}

#endif
