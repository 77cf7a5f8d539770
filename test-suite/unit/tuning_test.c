/* Which trials are made and kept. A pretended project stands in for the session, so that no
 * result depends on a clock. */
#include <stdlib.h>

#include "analysis/index/write.h"
#include "cobra-opt/optimize/tuning.h"
#include "cobra-opt/wrapper/tuned.h"
#include "test-suite/unit/support/check.h"
#include "test-suite/unit/support/scratch.h"

static struct {
    cobra_choices fast, barely_fast, wrong; /* gain 20%, gain 1%, and fail the check */
    cobra_choices built, tried;
} project;

bool cobra_session_build_from(cobra_session *session, const char *command, const char *profile,
                              const cobra_words *flags, cobra_error *error) {
    (void)session, (void)command, (void)flags, (void)error;
    project.tried |= project.built = cobra_peek_choices(profile);
    return true;
}

bool cobra_session_run(cobra_session *session, const char *role, const char *command,
                       cobra_error *error) {
    (void)session, (void)command;
    return !(project.built & project.wrong) || cobra_fail(error, "the %s failed", role);
}

bool cobra_session_time(cobra_session *session, const char *role, const char *command, long runs,
                        cobra_timings *timings, cobra_error *error) {
    (void)session, (void)role, (void)command, (void)error;
    double seconds = 1;
    for (cobra_choices choice = 1; choice; choice <<= 1)
        if (project.built & choice)
            seconds /= project.fast & choice ? 1.2 : project.barely_fast & choice ? 1.01 : 1;
    for (*timings = (cobra_timings){0}; timings->runs < runs;)
        cobra_timings_add(timings, seconds, 1);
    return true;
}

/* Starts from `first`, with `fired` the transforms that did. Returns the profile's record. */
static cobra_choices tune(cobra_choices first, bool tries_all, const char *fired,
                          const char *user_flags) {
    cobra_error error;
    cobra_words names = {0}, flags = {0};
    require(cobra_words_split(&names, fired) && cobra_words_split(&flags, user_flags), "words");
    cobra_session session = {.scratch = (char *)scratch_path(".")};
    cobra_tuning tuning = {.check = "check",
                           .runs = 3,
                           .user_flags = &flags,
                           .profile = scratch_path("profile"),
                           .tries_all = tries_all,
                           .choices = first};
    for (size_t i = 0; i < names.count; i++)
        cobra_text_set_add(&tuning.fired, names.items[i])->count++;
    cobra_profile *profile = cobra_profile_new(&error);
    require(profile, "a profile");
    cobra_profile_set_choices(profile, project.built = first);
    project.tried = 0;
    assert_true(cobra_profile_write(profile, tuning.profile, &error));
    cobra_session_time(&session, "", "", tuning.runs, &tuning.timings, &error);
    assert_true(cobra_tune(&tuning, &session, &error));
    cobra_profile_free(profile);
    cobra_text_set_clear(&tuning.fired);
    cobra_words_free(&names);
    cobra_words_free(&flags);
    return cobra_peek_choices(tuning.profile);
}

static void only_a_clear_gain_that_passes_the_check_is_kept(void **state) {
    (void)state;
    project.fast = COBRA_CHOICE_PREFETCH_FAR | COBRA_CHOICE_NO_Paths | COBRA_CHOICE_NO_Trips;
    project.barely_fast = COBRA_CHOICE_ALIGN;
    project.wrong = COBRA_CHOICE_NO_Paths;
    assert_int_equal(tune(0, true, "prefetch paths trips", ""),
                     COBRA_CHOICE_PREFETCH_FAR | COBRA_CHOICE_NO_Trips);
    assert_false(project.tried & COBRA_CHOICE_PREFETCH_NEAR);
}

static void what_did_not_fire_or_the_user_settled_is_not_tried(void **state) {
    (void)state;
    project.fast = project.barely_fast = project.wrong = 0;
    tune(0, true, "prefetch values", "-fcobra-prefetch-distance=usual -fcobra-disable=layout");
    assert_int_equal(project.tried, COBRA_CHOICE_NO_Prefetch | COBRA_CHOICE_NO_Values |
                                        (cobra_can_add_thin_lto() ? COBRA_CHOICE_THIN_LTO : 0));
}

static void phases_stay_only_if_they_clearly_win(void **state) {
    (void)state;
    project.wrong = 0;
    project.fast = COBRA_CHOICE_PHASES | COBRA_CHOICE_THIN_LTO;
    assert_int_equal(tune(COBRA_CHOICE_PHASES, false, "", ""), 0);
    assert_int_equal(tune(COBRA_CHOICE_PHASES, false, "phases", ""), COBRA_CHOICE_PHASES);
    project.fast = 0;
    project.barely_fast = COBRA_CHOICE_PHASES;
    assert_int_equal(tune(COBRA_CHOICE_PHASES, false, "phases", ""), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(only_a_clear_gain_that_passes_the_check_is_kept),
        SCRATCH_TEST(what_did_not_fire_or_the_user_settled_is_not_tried),
        SCRATCH_TEST(phases_stay_only_if_they_clearly_win),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
