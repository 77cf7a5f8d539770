/* The choice and encoding of events, on processors that libpfm4 is made to believe in. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/accounting.h"
#include "perf/choice.h"
#include "test-suite/unit/support/check.h"
#include "test-suite/unit/support/scratch.h"

enum { IBS = 11, ATOM = 10 };
enum { MISSES = COBRA_MEASURES_MISSES, COHERENCE = COBRA_MEASURES_COHERENCE };
enum { LATENCY = COBRA_MEASURES_LATENCY, MEMORY = COBRA_MEASURES_MEMORY };

static void describe_pmu(const char *pmu, const char *file, const char *text) {
    mkdir(scratch_path("%s", pmu), S_IRWXU);
    mkdir(scratch_path("%s/events", pmu), S_IRWXU);
    mkdir(scratch_path("%s/format", pmu), S_IRWXU);
    write_file(scratch_path("%s/%s", pmu, file), text, strlen(text));
}

static int up_to_precision_two(const cobra_event *event) {
    return event->attr.precise_ip > 2 ? EOPNOTSUPP : 0;
}

/* As AMD's PMU treats an ordinary user. */
static int nothing_precise(const cobra_event *event) {
    if (!event->attr.exclude_kernel)
        return EACCES;
    return event->attr.precise_ip || event->attr.exclude_guest ? EINVAL : 0;
}

static int no_pmu(const cobra_event *event) {
    return event->attr.type == PERF_TYPE_SOFTWARE ? 0 : ENOENT;
}

/* libpfm4 reads its variable once, so each choice is made in a child. */
static cobra_event_choice choose(const char *model, int (*kernel)(const cobra_event *),
                                 const char *names) {
    cobra_event_choice *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cobra_machine machine = {scratch_path("."), kernel};
    FILE *warnings = fopen(scratch_path("warnings"), "w");
    if (!warnings || shared == MAP_FAILED)
        abort();
    if (!fork()) {
        if (model)
            setenv("LIBPFM_FORCE_PMU", model, 1);
        cobra_choose_events(&machine, names, warnings, shared);
        _exit(fclose(warnings));
    }
    int status = -1;
    wait(&status);
    assert_int_equal(status, 0);
    fclose(warnings);
    cobra_event_choice choice = *shared;
    munmap(shared, sizeof *shared);
    return choice;
}

static void assert_event(const cobra_event *event, uint32_t type, uint64_t config,
                         unsigned measures) {
    assert_int_equal(event->attr.type, type);
    assert_int_equal(event->attr.config, config);
    assert_int_equal(event->measures, measures);
    assert_int_equal(event->attr.size, sizeof event->attr);
    assert_true(event->attr.exclude_kernel && !event->attr.exclude_user && !event->attr.disabled);
}

static unsigned accounted_in(cobra_event_choice choice) {
    unsigned bits = 0;
    for (size_t i = 0; i < choice.count; i++)
        bits += (unsigned)choice.events[i].is_accounted << choice.events[i].accounted;
    return bits;
}

TEST(accounting_is_left_out_where_there_is_no_pmu) {
    assert_int_equal(accounted_in(choose(NULL, no_pmu, "cycle-accounting")), 0);
}

TEST(perfs_names_for_stalls_are_recognised) {
    cobra_event event = {"cpu_core/idq_uops_not_delivered.cycles_0_uops_deliv.core/u",
                         .attr.type = PERF_TYPE_RAW};
    cobra_recognise_accounted(&event);
    assert_true(event.is_accounted && event.accounted == COBRA_EVENT_FETCH_STALLS);
    event = (cobra_event){"l1d_pend_miss.fb_full_periods", .attr.type = PERF_TYPE_RAW};
    cobra_recognise_accounted(&event);
    assert_false(event.is_accounted);
}

#ifdef __x86_64__

TEST(accounting_gets_one_event_for_each_cost_that_the_processor_counts) {
    enum { ALL = (1 << COBRA_ACCOUNTED_EVENTS) - 1 };
    describe_pmu("cpu", "type", "4\n");
    assert_int_equal(accounted_in(choose("skx", up_to_precision_two, "cycle-accounting")), ALL);
    assert_int_equal(accounted_in(choose("spr", up_to_precision_two, "Cycle-Accounting")), ALL);
    assert_int_equal(accounted_in(choose("amd64_fam19h_zen4", nothing_precise, "cycle-accounting")),
                     ALL - (1 << COBRA_EVENT_FULL_BUFFERS));
}

TEST(intel_gets_misses_coherence_and_latency_as_precise_as_the_kernel_allows) {
    static const char *const models[] = {"hsw", "skl", "skx", "icl", "icx", "spr"};
    describe_pmu("cpu", "type", "4\n");
    for (size_t i = 0; i < LENGTH(models); i++) {
        cobra_event_choice choice = choose(models[i], up_to_precision_two, NULL);
        assert_int_equal(choice.count, 3);
        assert_event(&choice.events[0], PERF_TYPE_RAW, 0x20d1, MISSES);
        assert_event(&choice.events[1], PERF_TYPE_RAW, 0x4d2, COHERENCE);
        assert_event(&choice.events[2], PERF_TYPE_RAW, 0x1cd, LATENCY);
        assert_int_equal(choice.events[2].attr.config1, 30);
        assert_int_equal(choice.events[2].attr.precise_ip, 2);
        assert_true(choice.events[2].attr.sample_type & PERF_SAMPLE_DATA_SRC);
    }
}

TEST(sapphire_rapids_puts_latency_under_its_leader) {
    describe_pmu("cpu", "type", "4\n");
    describe_pmu("cpu", "events/mem-loads-aux", "event=0x03,umask=0x82\n");
    cobra_event_choice choice = choose("spr", up_to_precision_two, "");
    assert_int_equal(choice.events[0].leader, 0);
    assert_int_equal(choice.events[2].leader, 0x8203);
}

TEST(a_guest_without_precise_events_samples_no_latency) {
    describe_pmu("cpu", "type", "4\n");
    cobra_event_choice choice = choose("skx", nothing_precise, NULL);
    assert_int_equal(choice.count, 2);
    assert_event(&choice.events[0], PERF_TYPE_RAW, 0x20d1, MISSES);
}

TEST(amd_uses_ibs_where_a_user_may_and_else_fills_from_memory) {
    static const char *const models[] = {"amd64_fam17h_zen2", "amd64_fam19h_zen3",
                                         "amd64_fam19h_zen4"};
    describe_pmu("cpu", "type", "4\n");
    describe_pmu("ibs_op", "type", "11\n");
    for (size_t i = 0; i < LENGTH(models); i++) {
        cobra_event_choice choice = choose(models[i], nothing_precise, NULL);
        assert_int_equal(choice.count, 1);
        assert_event(&choice.events[0], PERF_TYPE_RAW, 0x843, MISSES);
    }
    describe_pmu("ibs_op", "format/swfilt", "config2:0\n");
    cobra_event_choice choice = choose(models[1], nothing_precise, NULL);
    assert_int_equal(choice.count, 1);
    assert_event(&choice.events[0], IBS, 0, MEMORY);
    assert_int_equal(choice.events[0].attr.config2, 1);
}

TEST(named_events_replace_the_defaults_and_count_no_miss_twice) {
    describe_pmu("cpu", "type", "4\n");
    cobra_event_choice choice =
        choose("skl", up_to_precision_two,
               "MEM_TRANS_RETIRED:LOAD_LATENCY:ldlat=64, mem_load_retired:l3_miss");
    assert_int_equal(choice.count, 2);
    assert_event(&choice.events[0], PERF_TYPE_RAW, 0x1cd, LATENCY | COHERENCE);
    assert_int_equal(choice.events[0].attr.config1, 64);
    assert_event(&choice.events[1], PERF_TYPE_RAW, 0x20d1, MISSES);
}

#endif

TEST(a_hybrid_processor_gets_events_for_each_type_of_core) {
    describe_pmu("cpu_core", "type", "4\n");
    describe_pmu("cpu_core", "events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n");
    describe_pmu("cpu_atom", "type", "10\n");
    cobra_event_choice choice = choose(NULL, up_to_precision_two, NULL);
    assert_int_equal(choice.count, 2);
    assert_event(&choice.events[0], PERF_TYPE_RAW, 0x1cd, MEMORY);
    assert_event(&choice.events[1], PERF_TYPE_HW_CACHE, (uint64_t)ATOM << 32 | 0x10002, MISSES);
    assert_false(choice.events[0].attr.sample_type & PERF_SAMPLE_READ);
}

TEST(a_pmu_that_does_not_open_is_not_chosen) {
    describe_pmu("cpu", "type", "4\n");
    assert_int_equal(choose(NULL, no_pmu, NULL).count, 0);
}

TEST(each_name_that_cannot_be_used_gets_one_warning) {
    cobra_event_choice choice =
        choose(NULL, no_pmu, "bogus,,page-faults,BOGUS, cache-misses,cpu-clock\r\n");
    assert_int_equal(choice.count, 1);
    const char expected[] = "cobra: warning: COBRA_EVENTS: 'bogus' is left out: libpfm4 knows no "
                            "such event on this processor\n"
                            "cobra: warning: COBRA_EVENTS: 'cache-misses' is left out: this "
                            "machine cannot sample it\n";
    cobra_buffer warnings = read_file(scratch_path("warnings"));
    assert_int_equal(warnings.size, strlen(expected));
    assert_memory_equal(warnings.bytes, expected, warnings.size);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(accounting_is_left_out_where_there_is_no_pmu),
        SCRATCH_TEST(perfs_names_for_stalls_are_recognised),
#ifdef __x86_64__
        SCRATCH_TEST(accounting_gets_one_event_for_each_cost_that_the_processor_counts),
        SCRATCH_TEST(intel_gets_misses_coherence_and_latency_as_precise_as_the_kernel_allows),
        SCRATCH_TEST(sapphire_rapids_puts_latency_under_its_leader),
        SCRATCH_TEST(a_guest_without_precise_events_samples_no_latency),
        SCRATCH_TEST(amd_uses_ibs_where_a_user_may_and_else_fills_from_memory),
        SCRATCH_TEST(named_events_replace_the_defaults_and_count_no_miss_twice),
#endif
        SCRATCH_TEST(a_hybrid_processor_gets_events_for_each_type_of_core),
        SCRATCH_TEST(a_pmu_that_does_not_open_is_not_chosen),
        SCRATCH_TEST(each_name_that_cannot_be_used_gets_one_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
