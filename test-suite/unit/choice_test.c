/* The choice among versions, on a simulated clock. */
#include <stdlib.h>
#include <sys/param.h>

#include "runtime/versions/choice.h"
#include "test-suite/unit/support/check.h"

enum { VERSIONS = 3, MILLISECOND = 3000000 };

typedef struct {
    cobra_choice choice;
    unsigned switches, seed;
    unsigned noise; /* each sample is up to so many percent slower */
} thread;

/* Runs for `ticks`. Returns the time over that of the cheapest version alone. */
static double run(thread *self, const unsigned costs[VERSIONS], double ticks) {
    double spent = 0, iterations = 0;
    while (spent < ticks) {
        uint64_t sampled = cobra_choice_sample_iterations(&self->choice);
        uint64_t time = sampled * costs[self->choice.next];
        uint64_t seen = time + time * ((unsigned)rand_r(&self->seed) % (self->noise + 1)) / 100;
        unsigned before = self->choice.chosen;
        uint64_t rest =
            cobra_choice_take(&self->choice, VERSIONS, (cobra_loop_timing){seen, sampled, 1});
        assert_in_range(self->choice.next, 0, VERSIONS - 1);
        self->switches += self->choice.chosen != before;
        spent += (double)(time + rest * costs[self->choice.next]);
        iterations += (double)(sampled + rest);
    }
    return spent / iterations / (double)MIN(costs[0], MIN(costs[1], costs[2]));
}

TEST(follows_each_change_of_cost_within_three_milliseconds) {
    thread self = {0};
    for (int round = 0; round < 5; round++) {
        run(&self, (unsigned[]){30, 20, 35}, 3 * MILLISECOND);
        assert_int_equal(self.choice.chosen, 1);
        run(&self, (unsigned[]){70, 90, 50}, 3 * MILLISECOND);
        assert_int_equal(self.choice.chosen, 2);
    }
    assert_int_equal(self.switches, 10);
}

TEST(finds_a_version_that_became_cheaper_unseen) {
    thread self = {0};
    run(&self, (unsigned[]){30, 60, 60}, 100 * MILLISECOND);
    run(&self, (unsigned[]){30, 60, 20}, 20 * MILLISECOND);
    assert_int_equal(self.choice.chosen, 2);
}

TEST(returns_to_the_general_version_when_none_is_better) {
    thread self = {0};
    run(&self, (unsigned[]){30, 20, 40}, 10 * MILLISECOND);
    run(&self, (unsigned[]){100, 100, 99}, 10 * MILLISECOND);
    assert_int_equal(self.choice.chosen, 0);
    assert_int_equal(self.switches, 2);
}

TEST(trials_cost_a_steady_loop_under_a_percent) {
    for (unsigned noise = 0; noise <= 80; noise += 20) {
        thread self = {.noise = noise};
        assert_true(run(&self, (unsigned[]){10, 20, 50}, 1000.0 * MILLISECOND) < 1.01);
        assert_int_equal(self.switches, 0);
    }
}

TEST(bears_samples_without_time_or_iterations) {
    cobra_choice choice = {0};
    for (uint64_t i = 0; i < 1000; i++) {
        cobra_choice_take(&choice, VERSIONS, (cobra_loop_timing){i % 3 << 35, i % 5 << 28, i % 7});
        assert_in_range(choice.next, 0, VERSIONS - 1);
        assert_true(cobra_choice_sample_iterations(&choice) > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_each_change_of_cost_within_three_milliseconds),
        cmocka_unit_test(finds_a_version_that_became_cheaper_unseen),
        cmocka_unit_test(returns_to_the_general_version_when_none_is_better),
        cmocka_unit_test(trials_cost_a_steady_loop_under_a_percent),
        cmocka_unit_test(bears_samples_without_time_or_iterations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
