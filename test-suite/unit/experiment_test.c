/* What is concluded from the points of an experiment. */
#include "cobra-opt/explain/what_if/experiment.h"
#include "test-suite/unit/support/check.h"

/* The pirate takes 4 of 32 MB more at each point, and holds on to the first `held` of them. */
static cobra_finding finding_of(double slowing, double spread, size_t first_slow, size_t held) {
    cobra_experiment experiment = {
        .kind = COBRA_PIRATE, .cache_bytes = 32 << 20, .point_count = COBRA_EXPERIMENT_POINTS};
    for (size_t i = 0; i < COBRA_EXPERIMENT_POINTS; i++)
        experiment.points[i] = (cobra_experiment_point){
            (double)(i << 22), i < first_slow ? 1 : slowing, spread, .is_valid = i <= held};
    cobra_conclude_experiment(&experiment);
    return experiment.finding;
}

TEST(a_loss_beyond_the_noise_is_sensitivity) {
    assert_int_equal(finding_of(1.3, 0.02, 3, 5), COBRA_SENSITIVE);
    assert_int_equal(finding_of(1.02, 0.01, 3, 5), COBRA_INSENSITIVE);
}

TEST(noise_that_could_hide_a_loss_decides_nothing) {
    assert_int_equal(finding_of(1.3, 0.2, 3, 5), COBRA_INCONCLUSIVE);
}

TEST(points_at_which_the_pirate_missed_prove_nothing) {
    assert_int_equal(finding_of(2, 0.01, 2, 1), COBRA_INCONCLUSIVE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loss_beyond_the_noise_is_sensitivity),
        cmocka_unit_test(noise_that_could_hide_a_loss_decides_nothing),
        cmocka_unit_test(points_at_which_the_pirate_missed_prove_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
