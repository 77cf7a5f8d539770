/* Settles doubtful choices by building with each and timing it. */
#ifndef COBRA_OPT_OPTIMIZE_TUNING_H
#define COBRA_OPT_OPTIMIZE_TUNING_H

#include "cobra-opt/optimize/session.h"
#include "cobra-opt/report/output/text_set.h"
#include "profile/choices.h"

typedef struct {
    const char *build, *check, *timed; /* the user's commands; `check` may be NULL */
    long runs;
    const cobra_words *user_flags; /* those of COBRA_FLAGS that go with -fcobra-use */
    const char *profile;
    bool tries_all; /* and not only whether versions by phase pay */

    cobra_text_set fired;  /* by a transform's name, how often it changed the code */
    cobra_choices choices; /* the best so far */
    cobra_timings timings; /* of the build with those */
    bool has_rebuilt;      /* so the tree no longer holds the build that it began with */
} cobra_tuning;

/* Comes after training and before the optimised build. Records the choices to begin with. */
bool cobra_tuning_begin(cobra_tuning *tuning, cobra_error *error);

/* Comes once `timings` holds the optimised build's. Makes the trials, and records the winners. A
 * trial that fails only loses. */
bool cobra_tune(cobra_tuning *tuning, cobra_session *session, cobra_error *error);

/* Prints the choices, unless there is nothing to say. */
void cobra_print_tuning(FILE *stream, const cobra_tuning *tuning);

#endif
