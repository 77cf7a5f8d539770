/* The index of an image's code cache: its phases, their versions, and how those did. It lies on the
 * shelf with the packages, for the next `relink` and, under COBRA_CACHE, the next run. */
#ifndef COBRA_OPT_RELINK_COMPILE_BOOK_H
#define COBRA_OPT_RELINK_COMPILE_BOOK_H

#include "phases/signature.h"
#include "support/error.h"

enum { COBRA_BOOK_PHASES = 32, COBRA_MOST_PHASE_VERSIONS = 16 };

typedef enum { COBRA_UNBUILT, COBRA_UNTRIED, COBRA_KEPT, COBRA_ROLLED_BACK } cobra_verdict;

typedef struct {
    uint64_t package;
    double gain;
    uint32_t number; /* as users see it; zero is the program's own code */
    uint32_t verdict;
    uint64_t distances_tried; /* of prefetches, beside the usual one */
} cobra_book_version;

typedef struct {
    cobra_signature signature;
    cobra_book_version own;
    cobra_book_version challenger; /* the same, with another distance for its prefetches */
    uint64_t last_seen;            /* by the book's clock */
    uint32_t id;
    uint32_t is_in_general; /* its counts went into that version */
} cobra_book_phase;

typedef struct {
    uint64_t counting;          /* a package, or zero */
    uint64_t compile_ns;        /* the CPU time that it took */
    cobra_book_version general; /* for phases too short for one of their own */
    uint64_t clock;
    uint32_t general_count, version_count, next_phase_id, phase_count;
    cobra_book_phase phases[COBRA_BOOK_PHASES];
    uint64_t checksum;
} cobra_book;

/* A missing or damaged book reads as empty, and a damaged version as not built. */
void cobra_book_read(cobra_book *book, const char *shelf);

/* Also deletes the old packages that it does not name. */
bool cobra_book_write(cobra_book *book, const char *shelf, cobra_error *error);

/* The index of the phase with this signature. A new one may replace a phase that has no version. */
uint32_t cobra_book_classify(cobra_book *book, const cobra_signature *signature, bool *is_new);

bool cobra_book_has_room(const cobra_book *book);

#endif
