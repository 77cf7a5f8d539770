/* The steps of `cobra-opt optimize`, and what they share. A step that fails fills the error, and
 * leaves the session able to say what it was running and what the user's tree now holds. */
#ifndef COBRA_OPT_OPTIMIZE_SESSION_H
#define COBRA_OPT_OPTIMIZE_SESSION_H

#include "cobra-opt/optimize/speedup.h"
#include "cobra-opt/wrapper/flags.h"

typedef enum {
    COBRA_TREE_UNTOUCHED,
    COBRA_TREE_PART_BUILT,
    COBRA_TREE_REJECTED, /* the build command passed, but did not do as it was asked */
    COBRA_TREE_BUILT,
} cobra_tree_state;

typedef struct {
    char *scratch, *output_log, *compile_log, *counts; /* paths; the first holds the others */
    cobra_mode mode;                                   /* of the last build that was started */
    cobra_tree_state tree;
    size_t plain_file_count;
    bool compiled_nothing;
    unsigned effects;           /* of the last build that passed; see cobra_effect */
    const char *failed_command; /* the command whose output may explain a failure, or NULL */
} cobra_session;

/* Makes the scratch folder and sets the variables. End the session even if this fails. */
bool cobra_session_begin(cobra_session *session, cobra_error *error);
void cobra_session_end(cobra_session *session);

/* Runs one of the user's commands. `role` names it in messages: "check", say. */
bool cobra_session_run(cobra_session *session, const char *role, const char *command,
                       cobra_error *error);

/* Builds with `flags` in COBRA_FLAGS, where they stay for the later steps. */
bool cobra_session_build(cobra_session *session, const char *command, cobra_mode mode,
                         const cobra_words *flags, cobra_error *error);

/* An optimised build from `profile`, with the further `flags`. */
bool cobra_session_build_from(cobra_session *session, const char *command, const char *profile,
                              const cobra_words *flags, cobra_error *error);

/* Runs the instrumented build, and writes what it counted to the file `profile`. */
bool cobra_session_train(cobra_session *session, const char *command, const char *profile,
                         cobra_error *error);

/* Times `runs` runs after one that warms up. If `runs` is 0, the command's length decides. */
bool cobra_session_time(cobra_session *session, const char *role, const char *command, long runs,
                        cobra_timings *timings, cobra_error *error);

/* Whether an instrumented program has run since the last build. */
bool cobra_session_has_counts(const cobra_session *session);

/* Prints the failed command's output, the error, and the state of the tree. */
void cobra_session_explain(const cobra_session *session, const cobra_error *error);

#endif
