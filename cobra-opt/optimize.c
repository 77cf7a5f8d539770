/* cobra-opt optimize: builds plain, instrumented and optimised, and measures the gain. */
#include <stdlib.h>

#include "cobra-opt/cli/command.h"
#include "cobra-opt/optimize/destination.h"
#include "cobra-opt/optimize/environment.h"
#include "cobra-opt/optimize/records.h"
#include "cobra-opt/optimize/session.h"
#include "cobra-opt/optimize/step_back.h"
#include "support/shell.h"

extern const cobra_command cobra_optimize_command;

/* A spread needs two runs. Past a thousand, drift is all that is left. */
enum { MIN_RUNS = 2, MAX_RUNS = 1000 };

typedef struct {
    const char *build, *train, *check, *measure, *profile;
    long runs; /* 0: as many as the command's length calls for */
    bool tunes;
    cobra_words generate_flags, use_flags;
    int steps_begun;
} plan;

static int read_arguments(plan *p, int argc, char **argv) {
    const cobra_command *self = &cobra_optimize_command;
    const cobra_option options[] = {
        {"build", .text = &p->build, .is_strict = true},
        {"train", .text = &p->train, .is_strict = true},
        {"check", .text = &p->check, .is_strict = true},
        {"measure", .text = &p->measure, .is_strict = true},
        {"profile", .text = &p->profile, .is_strict = true},
        {"runs", .integer = &p->runs, .least = MIN_RUNS, .most = MAX_RUNS},
        {"tune", .flag = &p->tunes},
        {0},
    };
    if (!cobra_read_options(self, argc, argv, options))
        return COBRA_EXIT_USAGE;
    if (!p->profile)
        p->profile = "cobra.profile";
    if (optind < argc)
        return cobra_usage_error(self, "unexpected '%s'; put each command in quotes", argv[optind]);
    if (!p->build || !p->train)
        return cobra_usage_error(self, "--%s CMD is needed", p->build ? "train" : "build");
    cobra_error error;
    if (!cobra_inherit_flags(&p->generate_flags, COBRA_MODE_GENERATE, &error) ||
        !cobra_inherit_flags(&p->use_flags, COBRA_MODE_USE, &error))
        return cobra_usage_error(self, "%s", error.message);
    return COBRA_EXIT_SUCCESS;
}

static void announce(plan *p, const char *step, const char *command) {
    enum { STEPS_WITHOUT_CHECK = 6 };
    int steps = STEPS_WITHOUT_CHECK + (p->check != NULL);
    cobra_note("[%d/%d] %s: %s", ++p->steps_begun, steps, step, command);
}

static bool time_build(plan *p, cobra_session *session, cobra_timings *timings,
                       cobra_error *error) {
    const char *command = p->measure ? p->measure : p->train;
    announce(p, "timing it", command);
    return cobra_session_time(session, p->measure ? "measuring" : "training", command, p->runs,
                              timings, error);
}

static bool build_plain(plan *p, cobra_session *session, cobra_error *error) {
    announce(p, "plain build", p->build);
    return cobra_session_build(session, p->build, COBRA_MODE_OFF, &(cobra_words){0}, error);
}

static bool make_profile(plan *p, cobra_session *session, const char *profile, cobra_error *error) {
    /* The folder is compiled in as well as exported, for harnesses that clear the environment. */
    cobra_words_format(&p->generate_flags, "-fcobra-generate=%s", session->counts);
    announce(p, "instrumented build", p->build);
    if (!cobra_session_build(session, p->build, COBRA_MODE_GENERATE, &p->generate_flags, error))
        return false;
    announce(p, "training", p->train);
    if (!cobra_session_train(session, p->train, profile, error))
        return false;
    cobra_note("      wrote %s", p->profile);
    return true;
}

static bool try_optimised(void *context, cobra_tuning *tuning, cobra_session *session,
                          cobra_error *error) {
    enum { STEPS_BEFORE = 4 };
    plan *p = context;
    p->steps_begun = STEPS_BEFORE;
    announce(p, "optimised build", p->build);
    if (!cobra_build_with_records(session, tuning, error) ||
        !cobra_tuning_drop_unused(tuning, session, error))
        return false;
    if (p->check)
        announce(p, "checking it", p->check);
    return (!p->check || cobra_session_run(session, "check", p->check, error)) &&
           time_build(p, session, &tuning->timings, error);
}

static void print_recipe(const plan *p) {
    char *profile = cobra_word_quote(p->profile);
    printf("The tree holds the optimised build%s. To see its hot paths:\n  cobra-opt report %s\n",
           p->check ? ", which passed the check" : "", profile);
    printf("Or as a page, with what the optimiser did:\n  cobra-opt report --html report.html %s\n",
           profile);
    free(profile);
    fputs("To build from the same profile again:\n  (", stdout);
    cobra_print_exports(stdout);
    printf("; %s)\n\n", p->build);
}

/* The winner of several trials was partly lucky, so the build that stays is timed afresh. */
static bool build_best(plan *p, cobra_session *session, cobra_tuning *tuning,
                       const cobra_timings *plain, cobra_error *error) {
    const cobra_builder builder = {tuning, session, try_optimised, p};
    return cobra_tuning_begin(tuning, error) && cobra_build_stepping_back(&builder, plain, error) &&
           cobra_tune(tuning, session, error) &&
           (!tuning->has_rebuilt || cobra_build_stepping_back(&builder, NULL, error));
}

static bool optimize(plan *p, cobra_session *session, const char *profile, cobra_error *error) {
    cobra_timings plain;
    cobra_tuning tuning = {
        .build = p->build,
        .check = p->check,
        .timed = p->measure ? p->measure : p->train,
        .runs = p->runs,
        .user_flags = &p->use_flags,
        .profile = profile,
        .tries_all = p->tunes,
    };
    bool ok = build_plain(p, session, error) && time_build(p, session, &plain, error) &&
              make_profile(p, session, profile, error) &&
              build_best(p, session, &tuning, &plain, error);
    if (ok)
        cobra_print_tuning(stdout, &tuning);
    cobra_text_set_clear(&tuning.fired);
    cobra_words_free(&tuning.setbacks);
    if (!ok)
        return false;
    if (cobra_session_has_counts(session))
        cobra_note("warning: instrumented code still ran after the optimised build, and may have "
                   "been timed; make the build command clean and rebuild all that training runs");
    print_recipe(p);
    if (!p->measure)
        puts("These times are of the training run; --measure can time another input.");
    cobra_print_speedup(stdout, &plain, &tuning.timings);
    return true;
}

static int carry_out(plan *p) {
    cobra_error error;
    cobra_session session = {0};
    cobra_shell_catch_interrupts();
    char *profile = cobra_profile_destination(p->profile, &error);
    bool ok =
        profile && cobra_session_begin(&session, &error) && optimize(p, &session, profile, &error);
    if (!ok)
        cobra_session_explain(&session, &error);
    cobra_session_end(&session);
    free(profile);
    cobra_shell_pass_on_interrupt();
    return ok ? COBRA_EXIT_SUCCESS : COBRA_EXIT_FAILURE;
}

static int run(int argc, char **argv) {
    plan p = {0};
    int status = read_arguments(&p, argc, argv);
    if (status == COBRA_EXIT_SUCCESS)
        status = carry_out(&p);
    cobra_words_free(&p.generate_flags);
    cobra_words_free(&p.use_flags);
    return status;
}

const cobra_command cobra_optimize_command = {
    .name = "optimize",
    .summary = "build, train, rebuild with the profile, and measure the speed-up",
    .help =
        "Usage: cobra-opt optimize --build CMD --train CMD [OPTION...]\n\n"
        "Builds a project three times (plain, instrumented, optimised), times the first and the\n"
        "last, and leaves the optimised build. The shell runs each CMD, with CC, CXX, MAKEFLAGS\n"
        "and COBRA_FLAGS set. Its output is shown only if it fails. The optimised build gets\n"
        "ThinLTO and -fcobra-heap, unless they make it fail, run slower or need more memory.\n\n"
        "  --build CMD      must rebuild everything each time\n"
        "  --train CMD      runs the program on typical work; it must be repeatable\n"
        "  --check CMD      tests the optimised build\n"
        "  --measure CMD    is timed instead of the training command\n"
        "  --runs N         timed runs of each build (default: 3 to 30, fewer if they are long)\n"
        "  --tune           also time prefetch distances, layouts and each transform, and\n"
        "                   store the fastest settings in the profile\n"
        "  --profile FILE   where to keep the profile (default: cobra.profile)\n\n"
        "Example:\n"
        "  cobra-opt optimize --build 'make clean && make' --train './app typical.dat'\n",
    .run = run,
};
