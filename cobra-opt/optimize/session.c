#include "cobra-opt/optimize/session.h"

#include <stdlib.h>
#include <unistd.h>

#include <libiberty/libiberty.h>

#include "analysis/index/write.h"
#include "cobra-opt/cli/command.h"
#include "cobra-opt/optimize/configured_tree.h"
#include "cobra-opt/optimize/environment.h"
#include "cobra-opt/optimize/pace.h"
#include "cobra-opt/wrapper/compile_log.h"
#include "profile/profile.h"
#include "support/clock.h"
#include "support/scratch.h"
#include "support/shell.h"

/* Five runs give a usable interval, and three must do when each is long. A short command gets
 * more, until the series outlasts a brief disturbance. */
enum { FEWEST_RUNS = 3, USUAL_RUNS = 5, MOST_RUNS = 30 };
static const double ample_seconds = 4, tiresome_seconds = 60;

/* Only the first build of a folder compiles CMake's probes, which in a small project outnumber
 * the sources. */
enum { MOST_CACHED_PROBES = 6 };

static const char *build_name(cobra_mode mode) {
    return mode == COBRA_MODE_OFF ? "plain" : mode == COBRA_MODE_USE ? "optimised" : "instrumented";
}

bool cobra_session_begin(cobra_session *session, cobra_error *error) {
    *session = (cobra_session){.scratch = cobra_scratch_new(error)};
    if (!session->scratch)
        return false;
    session->output_log = concat(session->scratch, "/output", NULL);
    session->compile_log = concat(session->scratch, "/compiles", NULL);
    session->counts = concat(session->scratch, "/counts", NULL);
    return cobra_export_toolchain(session->compile_log, session->counts, error);
}

void cobra_session_end(cobra_session *session) {
    cobra_error error;
    if (session->scratch && !cobra_scratch_remove(session->scratch, &error))
        cobra_note("warning: %s", error.message);
    free(session->scratch);
    free(session->output_log);
    free(session->compile_log);
    free(session->counts);
}

bool cobra_session_run(cobra_session *session, const char *role, const char *command,
                       cobra_error *error) {
    cobra_error ending;
    if (cobra_shell_run(command, session->output_log, &ending))
        return true;
    session->failed_command = cobra_shell_was_interrupted() ? NULL : command;
    return cobra_fail(error, "the %s command %s (%s build)", role, ending.message,
                      build_name(session->mode));
}

static bool judge_build(cobra_session *session, const cobra_compile_tally *tally,
                        cobra_error *error) {
    const char *name = build_name(session->mode);
    session->compiled_nothing = tally->compiled == 0;
    if (session->compiled_nothing)
        return cobra_fail(error,
                          "the %s build compiled nothing with COBRA's compilers. The command must "
                          "rebuild everything each time, with $CC and $CXX: start it with a clean "
                          "step ('make clean && make') or use 'make -B'",
                          name);
    if (tally->in_other_mode > 0)
        return cobra_fail(error,
                          "the %s build chose its own -fcobra-generate or -fcobra-use; take that "
                          "flag out of the build, or set COBRA_MODE to off, since optimize sets it",
                          name);
    cobra_note("      compiled %zu file%s", tally->compiled, tally->compiled == 1 ? "" : "s");
    if (session->mode == COBRA_MODE_OFF) {
        session->plain_file_count = tally->compiled;
        if (tally->optimised == 0)
            cobra_note("warning: nothing was compiled with an -O flag, and without one a profile "
                       "gains nothing; add -O2 to the build's flags");
    } else if (2 * tally->compiled + MOST_CACHED_PROBES < session->plain_file_count) {
        cobra_note("warning: the plain build compiled %zu files, so this one left most as they "
                   "were; start the build command with a clean step",
                   session->plain_file_count);
    }
    return true;
}

bool cobra_session_build(cobra_session *session, const char *command, cobra_mode mode,
                         const cobra_words *flags, cobra_error *error) {
    char *text = cobra_words_join(flags);
    bool ok = cobra_set_variable("COBRA_FLAGS", text, error);
    free(text);
    if (!ok || !cobra_compile_log_reset(session->compile_log, error))
        return false;
    session->mode = mode;
    session->tree = COBRA_TREE_PART_BUILT;
    cobra_compile_tally tally;
    if (!cobra_session_run(session, "build", command, error) ||
        !cobra_compile_log_read(session->compile_log, mode, &tally, error))
        return false;
    if (!judge_build(session, &tally, error)) {
        session->failed_command = command;
        session->tree = COBRA_TREE_REJECTED;
        return false;
    }
    session->tree = COBRA_TREE_BUILT;
    session->effects = tally.effects;
    /* What the build itself ran, such as probes and generators, is no part of the training. */
    return cobra_scratch_remove(session->counts, error);
}

bool cobra_session_build_from(cobra_session *session, const char *command, const char *profile,
                              const cobra_words *flags, cobra_error *error) {
    cobra_words all = {0};
    for (size_t i = 0; i < flags->count; i++)
        cobra_words_add(&all, flags->items[i]);
    cobra_words_format(&all, "-fcobra-use=%s", profile);
    bool ok = cobra_session_build(session, command, COBRA_MODE_USE, &all, error);
    cobra_words_free(&all);
    return ok;
}

bool cobra_session_has_counts(const cobra_session *session) {
    return access(session->counts, F_OK) == 0;
}

bool cobra_session_train(cobra_session *session, const char *command, const char *profile,
                         cobra_error *error) {
    if (!cobra_session_run(session, "training", command, error))
        return false;
    if (!cobra_session_has_counts(session)) {
        session->failed_command = command;
        return cobra_fail(error, "training left no profile, so it ran no instrumented program. The "
                                 "training command must run what the build command has just "
                                 "compiled and linked, not an installed or older copy");
    }
    cobra_profile *counts = cobra_profile_read(session->counts, error);
    if (!counts)
        return false;
    bool ok = cobra_profile_write(counts, profile, error);
    cobra_profile_free(counts);
    return ok;
}

static bool has_enough_runs(const cobra_timings *timings, long wanted) {
    if (wanted > 0)
        return timings->runs >= wanted;
    return timings->runs >= MOST_RUNS ||
           (timings->runs >= USUAL_RUNS && timings->total_seconds >= ample_seconds) ||
           (timings->runs >= FEWEST_RUNS && timings->total_seconds >= tiresome_seconds);
}

bool cobra_session_time(cobra_session *session, const char *role, const char *command, long runs,
                        cobra_timings *timings, cobra_error *error) {
    cobra_shell_forget_own_peak();
    if (!cobra_session_run(session, role, command, error) ||
        !cobra_compile_log_reset(session->compile_log, error))
        return false;
    for (*timings = (cobra_timings){0}; !has_enough_runs(timings, runs);) {
        double pace = cobra_measure_pace(), start = cobra_now_in_seconds();
        if (!cobra_session_run(session, role, command, error))
            return false;
        cobra_timings_add(timings, cobra_now_in_seconds() - start, pace);
        timings->peak_bytes_sum += cobra_shell_peak_bytes();
    }
    cobra_note("      %ld runs in %.1f s", timings->runs, timings->total_seconds);
    cobra_compile_tally tally;
    if (!cobra_compile_log_read(session->compile_log, session->mode, &tally, error))
        return false;
    if (tally.compiled > 0)
        cobra_note("warning: the %s command compiles on every run, so the compiler was timed too; "
                   "give --measure a command that only runs the program",
                   role);
    return true;
}

static void show_failed_command(const cobra_session *session) {
    cobra_note("the output of: %s", session->failed_command);
    if (cobra_shell_show_log(session->output_log, stderr))
        return;
    char *kept = concat(session->scratch, ".log", NULL);
    if (rename(session->output_log, kept) == 0)
        cobra_note("that is only the end of it; all of it is in %s", kept);
    free(kept);
}

void cobra_session_explain(const cobra_session *session, const cobra_error *error) {
    if (session->failed_command)
        show_failed_command(session);
    cobra_failure(error);
    if (session->tree == COBRA_TREE_REJECTED && session->compiled_nothing)
        cobra_advise_on_idle_build(session->failed_command);
    else if (session->failed_command && session->tree == COBRA_TREE_PART_BUILT &&
             session->mode == COBRA_MODE_GENERATE)
        cobra_advise_on_failed_build(session->failed_command);
    const char *name = build_name(session->mode);
    if (session->tree == COBRA_TREE_UNTOUCHED)
        cobra_note("the tree is left untouched");
    else if (session->tree == COBRA_TREE_PART_BUILT)
        cobra_note("the tree is left with an unfinished %s build; clean it before you build again",
                   name);
    else if (session->tree == COBRA_TREE_REJECTED)
        cobra_note("the tree is left as the build command left it, which is not the %s build that "
                   "was asked for",
                   name);
    else if (session->mode == COBRA_MODE_GENERATE)
        cobra_note("the tree is left with the instrumented build, which is slower and writes "
                   "profiles; clean it and build again before you use it");
    else if (session->mode == COBRA_MODE_USE)
        cobra_note("the tree is left with the optimised build; do not rely on it until that "
                   "command passes");
    else
        cobra_note("the tree is left with the plain build, made by clang with no profile");
}
