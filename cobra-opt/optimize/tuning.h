/* Settles doubtful choices by building with each and timing it. */
#ifndef COBRA_OPT_OPTIMIZE_TUNING_H
#define COBRA_OPT_OPTIMIZE_TUNING_H

#include "cobra-opt/optimize/session.h"
#include "cobra-opt/report/output/text_set.h"
#include "profile/choices.h"

/* The choices that are made without a trial, and stay unless they do harm. */
enum { COBRA_GUESSES = COBRA_CHOICE_THIN_LTO | COBRA_CHOICE_HEAP };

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
    cobra_words setbacks;  /* for the summary: why each guess was given up */
} cobra_tuning;

/* Comes after training and before the optimised build. Sets the choices to begin with. */
bool cobra_tuning_begin(cobra_tuning *tuning, cobra_error *error);

/* Makes `choices` the tuning's, and stores them in its profile. */
bool cobra_tuning_choose(cobra_tuning *tuning, cobra_choices choices, cobra_error *error);

/* Comes after an optimised build. Drops the choices of which it made no use. */
bool cobra_tuning_drop_unused(cobra_tuning *tuning, const cobra_session *session,
                              cobra_error *error);

/* Comes once `timings` holds the optimised build's. Makes the trials, and records the winners. A
 * trial that fails only loses. */
bool cobra_tune(cobra_tuning *tuning, cobra_session *session, cobra_error *error);

/* Prints the choices and how to undo them, unless there is nothing to say. */
void cobra_print_tuning(FILE *stream, const cobra_tuning *tuning);

#endif
