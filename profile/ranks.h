/* The ranks of an MPI job each count in a subfolder. Their work is noted as facts when they are
 * read, so that it outlasts a merge. */
#ifndef COBRA_PROFILE_RANKS_H
#define COBRA_PROFILE_RANKS_H

#include "profile/profile.h"

/* Whether the folder's name is that of a rank. */
bool cobra_rank_of_folder(const char *path, uint32_t *rank);

/* Notes that all the counts of `profile` are this rank's. */
bool cobra_note_rank(cobra_profile *profile, uint32_t rank, cobra_error *error);

#endif
