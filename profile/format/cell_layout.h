/* Cells count what is too varied to have counters: runs of paths, whole calls, exceptions. Each
 * block ends with a hash table of them; docs/profile-format.md draws it.
 *
 * What is counted is a list of words. Its cell holds the last word, and the name of the list
 * before that; the empty list's name is a root, which says whose list it is. Names are hashes, and
 * not places, so they mean the same in every thread, child and run. */
#ifndef COBRA_PROFILE_FORMAT_CELL_LAYOUT_H
#define COBRA_PROFILE_FORMAT_CELL_LAYOUT_H

#include <stdint.h>

typedef struct {
    uint64_t key; /* the prefix plus the word; zero if the cell is free */
    uint64_t count;
    uint64_t prefix;    /* zero in a cell that is the runtime's own */
    uint64_t forgotten; /* the part of the count that cobra_reset() took back */
} cobra_cell;

/* The cells follow the slots, from the next multiple of this many words. */
#define COBRA_CELL_ALIGNMENT 8

static inline uint64_t cobra_first_cell_word(uint64_t slot_count) {
    return (slot_count + COBRA_CELL_ALIGNMENT - 1) / COBRA_CELL_ALIGNMENT * COBRA_CELL_ALIGNMENT;
}

/* cobra_snapshot() writes the cells of all blocks as one section of this kind. */
#define COBRA_SECTION_SNAPSHOT_CELLS 0x43504e53u /* "SNPC" */

/* The name of the list that has this key. */
static inline uint64_t cobra_cell_name(uint64_t key) {
    key = (key ^ key >> 30) * 0xbf58476d1ce4e5b9ULL;
    key = (key ^ key >> 27) * 0x94d049bb133111ebULL;
    return key ^ key >> 31;
}

/* The root of a unit's function, by its index. */
static inline uint64_t cobra_function_root(uint64_t unit_checksum, uint32_t function) {
    return cobra_cell_name(unit_checksum + function + 1);
}

/* The root of a preferential unit's new paths. A word is a path's id, plus the paths of all
 * functions before its own. */
static inline uint64_t cobra_new_paths_root(uint64_t unit_checksum) {
    return cobra_cell_name(unit_checksum);
}

/* The root of exceptions' paths. A word is a place: a function's root plus a line of it. A
 * list is the throw, the calls that the exception left, and the catch with COBRA_PLACE_CATCHES
 * added. */
#define COBRA_EXCEPTIONS_ROOT 0x5748545241424f43ULL
#define COBRA_PLACE_CATCHES (UINT64_C(1) << 31)
#define COBRA_PLACE_OUTSIDE 1 /* for a throw in code that is not counted */
#define COBRA_ALL_CATCHES 2   /* the one word of a list that counts every catch */

#endif
