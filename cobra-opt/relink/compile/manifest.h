/* The index of an image's code cache: its phases, their versions, and how those did. It lies in the
 * package folder with the packages, for the next `relink` and, under COBRA_CACHE, the next run. */
#ifndef COBRA_OPT_RELINK_COMPILE_MANIFEST_H
#define COBRA_OPT_RELINK_COMPILE_MANIFEST_H

#include "phases/signature.h"
#include "support/error.h"

enum { COBRA_MANIFEST_PHASES = 32, COBRA_MOST_PHASE_VERSIONS = 16 };

typedef enum { COBRA_UNBUILT, COBRA_UNTRIED, COBRA_KEPT, COBRA_ROLLED_BACK } cobra_version_state;

typedef struct {
    uint64_t package;
    double gain;
    uint32_t number; /* as users see it; zero is the program's own code */
    uint32_t verdict;
    uint64_t distances_tried; /* of prefetches, beside the usual one */
} cobra_manifest_version;

typedef struct {
    cobra_signature signature;
    cobra_manifest_version own;
    cobra_manifest_version candidate; /* the same, with another distance for its prefetches */
    uint64_t last_seen;               /* by the manifest's clock */
    uint32_t id;
    uint32_t is_in_general; /* its counts went into that version */
} cobra_manifest_phase;

typedef struct {
    uint64_t counting;              /* a package, or zero */
    uint64_t compile_ns;            /* the CPU time that it took */
    cobra_manifest_version general; /* for phases too short for one of their own */
    uint64_t clock;
    uint32_t general_count, version_count, next_phase_id, phase_count;
    cobra_manifest_phase phases[COBRA_MANIFEST_PHASES];
    uint64_t checksum;
} cobra_manifest;

/* A missing or damaged manifest reads as empty, and a damaged version as not built. */
void cobra_manifest_read(cobra_manifest *manifest, const char *package_folder);

/* Also deletes the old packages that it does not name. */
bool cobra_manifest_write(cobra_manifest *manifest, const char *package_folder, cobra_error *error);

/* The index of the phase with this signature. A new one may replace a phase that has no version. */
uint32_t cobra_manifest_classify(cobra_manifest *manifest, const cobra_signature *signature,
                                 bool *is_new);

bool cobra_manifest_has_room(const cobra_manifest *manifest);

#endif
