#include "cobra-opt/optimize/tuning.h"

#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

#include "analysis/index/write.h"
#include "cobra-opt/cli/command.h"
#include "cobra-opt/wrapper/tuned.h"
#include "support/shell.h"

/* A shorter phase, such as the start-up, cannot repay a version of its own. */
static const double least_phase_share = 0.05;

enum {
    DISTANCES = COBRA_CHOICE_PREFETCH_NEAR | COBRA_CHOICE_PREFETCH_FAR,
    LAYOUT_STEPS = COBRA_CHOICE_ALIGN | COBRA_CHOICE_BLOCKS | COBRA_CHOICE_SPLIT,
};

typedef struct {
    cobra_choices choice;
    const char *needs;         /* a transform that must have fired, or NULL */
    cobra_choices excluded_by; /* once that is kept, this is pointless */
} trial;

/* Leaving the layout out would undo a step of it that has won. */
#define TRY_WITHOUT(identifier, name, bit)                                                         \
    {COBRA_CHOICE_NO_##identifier, name,                                                           \
     COBRA_CHOICE_NO_##identifier == COBRA_CHOICE_NO_Layout ? LAYOUT_STEPS : 0},

/* ThinLTO comes first, as it changes most what the others gain. */
static const trial trials[] = {
    {COBRA_CHOICE_THIN_LTO, NULL, 0},
    {COBRA_CHOICE_PREFETCH_FAR, "prefetch", 0},
    {COBRA_CHOICE_PREFETCH_NEAR, "prefetch", COBRA_CHOICE_PREFETCH_FAR},
    {COBRA_CHOICE_ALIGN, NULL, 0},
    {COBRA_CHOICE_BLOCKS, NULL, 0},
    {COBRA_CHOICE_SPLIT, NULL, 0},
    COBRA_TRANSFORMS(TRY_WITHOUT) /* one row for each */
};

static bool write_choices(const char *from, cobra_choices choices, const char *to,
                          cobra_error *error) {
    cobra_profile *profile = cobra_profile_read(from, error);
    if (!profile)
        return false;
    cobra_profile_set_choices(profile, choices);
    bool ok = cobra_profile_write(profile, to, error);
    cobra_profile_free(profile);
    return ok;
}

static bool count_long_phases(const char *path, int *count, cobra_error *error) {
    cobra_profile *profile = cobra_profile_read(path, error);
    if (!profile)
        return false;
    const cobra_observations *seen = cobra_profile_observations(profile, error);
    double total = 0;
    for (uint32_t i = 0; seen && i < seen->phase_count; i++)
        total += (double)seen->phases[i].cpu_ns;
    for (uint32_t i = 0; seen && i < seen->phase_count; i++)
        *count += (double)seen->phases[i].cpu_ns > least_phase_share * total;
    bool ok = seen;
    cobra_profile_free(profile);
    return ok;
}

static bool user_gave(const cobra_tuning *tuning, const char *start) {
    for (size_t i = 0; i < tuning->user_flags->count; i++)
        if (cobra_starts_with(tuning->user_flags->items[i], start))
            return true;
    return false;
}

static bool user_settled(const cobra_tuning *tuning, cobra_choices choice) {
    return user_gave(tuning, COBRA_UNTUNED_FLAG) || user_gave(tuning, cobra_choice_flag(choice)) ||
           ((choice & DISTANCES) && user_gave(tuning, "-fcobra-prefetch-distance")) ||
           ((choice & LAYOUT_STEPS) && user_gave(tuning, "-fcobra-disable=layout")) ||
           (choice == COBRA_CHOICE_NO_Layout && user_gave(tuning, "-fcobra-layout"));
}

static bool has_fired(cobra_tuning *tuning, const char *transform) {
    return cobra_text_set_add(&tuning->fired, transform)->count > 0;
}

bool cobra_tuning_begin(cobra_tuning *tuning, cobra_error *error) {
    int phases = 0;
    if (!count_long_phases(tuning->profile, &phases, error))
        return false;
    if (phases > 1 && !user_settled(tuning, COBRA_CHOICE_PHASES))
        tuning->choices = COBRA_CHOICE_PHASES;
    return (!tuning->choices && !tuning->tries_all) ||
           write_choices(tuning->profile, tuning->choices, tuning->profile, error);
}

/* The choices go into a copy of the profile, so a trial is built just as a later build would be,
 * and an interrupt leaves no untested choice in the user's. */
static bool build_and_time(cobra_tuning *tuning, cobra_session *session, cobra_choices choices,
                           cobra_timings *timings, cobra_error *error) {
    char *copy = concat(session->scratch, "/trial.profile", NULL);
    tuning->has_rebuilt = true;
    bool ok = write_choices(tuning->profile, choices, copy, error) &&
              cobra_session_build_from(session, tuning->build, copy, tuning->user_flags, error) &&
              cobra_session_time(session, "timed", tuning->timed, tuning->runs, timings, error);
    free(copy);
    return ok;
}

/* A choice must earn its place: it is added if it clearly wins, and dropped unless it does. */
static void try_other_way(cobra_tuning *tuning, cobra_session *session, cobra_choices choice) {
    bool drops = tuning->choices & choice;
    cobra_note("trying %s %s", drops ? "without" : "with", cobra_choice_flag(choice));
    cobra_timings timings;
    cobra_error why;
    bool works = build_and_time(tuning, session, tuning->choices ^ choice, &timings, &why);
    bool wins = works && (drops ? !cobra_is_clear_gain(&timings, &tuning->timings)
                                : cobra_is_clear_gain(&tuning->timings, &timings));
    if (wins && tuning->check)
        works = cobra_session_run(session, "check", tuning->check, &why);
    session->failed_command = NULL;
    if (!works) {
        cobra_note("      not kept: %s", why.message);
        return;
    }
    cobra_note("      %s: %.2fx as fast", wins ? "kept" : "not kept",
               cobra_speedup(&tuning->timings, &timings));
    if (wins) {
        tuning->choices ^= choice;
        tuning->timings = timings;
    }
}

static bool is_worth_trying(cobra_tuning *tuning, const trial *next) {
    return !user_settled(tuning, next->choice) && !(tuning->choices & next->excluded_by) &&
           (!next->needs || has_fired(tuning, next->needs)) &&
           (next->choice != COBRA_CHOICE_THIN_LTO || cobra_can_add_thin_lto());
}

bool cobra_tune(cobra_tuning *tuning, cobra_session *session, cobra_error *error) {
    if ((tuning->choices & COBRA_CHOICE_PHASES) && has_fired(tuning, "phases"))
        try_other_way(tuning, session, COBRA_CHOICE_PHASES);
    for (size_t i = 0; tuning->tries_all && i < ARRAY_SIZE(trials); i++)
        if (!cobra_shell_was_interrupted() && is_worth_trying(tuning, &trials[i]))
            try_other_way(tuning, session, trials[i].choice);
    if (cobra_shell_was_interrupted())
        return cobra_fail(error, "tuning was interrupted, and recorded nothing");
    /* With no version to make, the flag changed nothing. */
    if (!has_fired(tuning, "phases") && (tuning->choices & COBRA_CHOICE_PHASES))
        tuning->choices ^= COBRA_CHOICE_PHASES;
    return tuning->choices == cobra_peek_choices(tuning->profile) ||
           write_choices(tuning->profile, tuning->choices, tuning->profile, error);
}

void cobra_print_tuning(FILE *stream, const cobra_tuning *tuning) {
    if (!tuning->choices) {
        if (tuning->tries_all)
            fputs("No other choice was clearly faster than the defaults.\n", stream);
        return;
    }
    fputs("The profile records these choices, and every build from it repeats them:\n ", stream);
    for (cobra_choices choice = 1; choice; choice <<= 1)
        if (tuning->choices & choice)
            fprintf(stream, " %s", cobra_choice_flag(choice));
    fputc('\n', stream);
}
