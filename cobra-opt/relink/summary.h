/* What the re-linker itself reads from a profiling burst. */
#ifndef COBRA_OPT_RELINK_SUMMARY_H
#define COBRA_OPT_RELINK_SUMMARY_H

#include "cobra-opt/relink/profiler.h"
#include "phases/signature.h"

/* It has no paths if too little was counted. A later counting version with more regions gives the
 * same signature for the same behaviour. */
bool cobra_sign_bursts(const cobra_profiler *profiler, const cobra_bursts_seen *seen,
                       cobra_signature *signature, cobra_error *error);

/* Chooses, by entry, the functions whose calls a trial will count as work. */
bool cobra_choose_beats(const cobra_profiler *profiler, const cobra_bursts_seen *seen,
                        bool is_beat[COBRA_MOST_REGIONS], cobra_error *error);

#endif
