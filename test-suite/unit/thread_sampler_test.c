/* The sampler on a real thread: this one. */
#include <dirent.h>
#include <time.h>
#include <unistd.h>

#include "runtime/monitor/sampling.h"
#include "runtime/monitor/sampling/seats.h"
#include "test-suite/unit/support/check.h"

static size_t open_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    size_t count = 0;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

static cobra_thread_sampler *sample_this_thread(cobra_process_sampler *process) {
    cobra_thread_sampler *sampler = cobra_thread_sampler_new(process, gettid());
    if (!sampler) {
        print_message("skipped: perf events are forbidden\n");
        skip();
    }
    return sampler;
}

static void spin(long milliseconds) {
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (volatile int i = 0; i < 100000; i++) {
        }
}

static uint64_t total(const cobra_facts *facts, uint32_t kind, uint64_t detail) {
    return cobra_facts_get(facts, (cobra_fact){.kind = kind, .detail = detail});
}

TEST(a_full_ring_counts_its_losses_and_an_older_thread_is_sampled_less) {
    cobra_process_sampler *process = cobra_process_sampler_new(getpid(), "cpu-clock");
    cobra_thread_sampler *sampler = sample_this_thread(process);
    cobra_facts young = {0}, old = {0};
    spin(1400);
    assert_succeeds(cobra_thread_sampler_drain(sampler, &young, &error));
    spin(100);
    assert_succeeds(cobra_thread_sampler_drain(sampler, &old, &error));
    uint64_t period = total(&young, COBRA_FACT_FOREIGN_TIME, 0) /
                      total(&young, COBRA_FACT_SAMPLES, COBRA_SOURCE_TIMER);
    assert_in_range(period, 900000, 1100000);
    assert_true(total(&old, COBRA_FACT_LOST_SAMPLES, COBRA_SOURCE_TIMER) > 0);
    assert_int_equal(total(&old, COBRA_FACT_FOREIGN_TIME, 0),
                     2 * period * total(&old, COBRA_FACT_SAMPLES, COBRA_SOURCE_TIMER));
    assert_in_range(total(&old, COBRA_FACT_SAMPLES, COBRA_SOURCE_TIMER), 1, 90);
    cobra_facts_clear(&young);
    cobra_facts_clear(&old);
    cobra_thread_sampler_free(sampler);
    cobra_process_sampler_free(process);
}

TEST(thousands_of_threads_take_a_bounded_number_of_descriptors) {
    static cobra_thread_sampler *samplers[3000];
    cobra_process_sampler *process = cobra_process_sampler_new(getpid(), "cpu-clock");
    size_t before = open_descriptors();
    for (size_t i = 0; i < LENGTH(samplers); i++)
        samplers[i] = sample_this_thread(process);
    assert_in_range(open_descriptors() - before, 1, 256);
    for (size_t i = 0; i < LENGTH(samplers); i++)
        cobra_thread_sampler_free(samplers[i]);
    assert_int_equal(open_descriptors(), before);
    cobra_process_sampler_free(process);
}

TEST(only_a_thread_that_has_been_idle_gives_up_its_seat) {
    cobra_seats seats = {.free_events = 2};
    cobra_seat busy = {.events = 1}, idle = {.events = 1}, waiting = {.events = 1};
    assert_true(cobra_seats_take(&seats, &busy, 0) && cobra_seats_take(&seats, &idle, 0));
    assert_false(cobra_seats_take(&seats, &waiting, 1));
    assert_null(cobra_seats_idle(&seats, 1));
    cobra_seats_touch(&seats, &busy, 9);
    assert_ptr_equal(cobra_seats_idle(&seats, 10), &idle);
    cobra_seats_leave(&seats, &idle);
    assert_true(cobra_seats_take(&seats, &waiting, 10));
    assert_null(cobra_seats_idle(&seats, 10));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_ring_counts_its_losses_and_an_older_thread_is_sampled_less),
        cmocka_unit_test(thousands_of_threads_take_a_bounded_number_of_descriptors),
        cmocka_unit_test(only_a_thread_that_has_been_idle_gives_up_its_seat),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
