/* cobra-opt explain: names each hot function's bottleneck, and says what to do about it. */
#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "cobra-opt/cli/command.h"
#include "cobra-opt/explain/explanation.h"
#include "cobra-opt/html/page.h"
#include "cobra-opt/report/output/name_match.h"

extern const cobra_command cobra_explain_command;

/* The text leaves out the functions after the first that have less of the time than this. */
#define LEAST_SHOWN_SHARE 0.01
#define DEFAULT_FUNCTIONS 10
#define DEFAULT_RUNS 4
#define UNSET (-1L)

typedef struct {
    bool is_json;
    long top, phase, runs;
    double gigahertz;
    cobra_arguments globs, binaries;
    const char *profile, *html, *recording, *commands[COBRA_EXPERIMENT_KINDS];
} request;

typedef struct {
    cobra_catalog catalog;
    cobra_findings findings;
    cobra_diagnosis diagnosis;
    cobra_mixes mixes;
    cobra_experiment experiments[COBRA_EXPERIMENT_KINDS];
    cobra_explanation all;
} answers;

static int read_request(request *self, int argc, char **argv) {
    const cobra_command *command = &cobra_explain_command;
    const cobra_option options[] = {
        {"json", .flag = &self->is_json},
        {"html", .text = &self->html, .is_strict = true},
        {"function", .list = &self->globs},
        {"top", .integer = &self->top, .least = 1, .most = INT_MAX},
        {"phase", .integer = &self->phase, .least = 0, .most = INT_MAX},
        {"ghz", .real = &self->gigahertz, .least = 0.1, .most = 20},
        {"mix", .list = &self->binaries},
        {"branch-records", .text = &self->recording, .is_strict = true},
        {"pirate", .text = &self->commands[COBRA_PIRATE], .is_strict = true},
        {"bandit", .text = &self->commands[COBRA_BANDIT], .is_strict = true},
        {"runs", .integer = &self->runs, .least = 2, .most = COBRA_MOST_EXPERIMENT_RUNS},
        {0},
    };
    if (!cobra_read_options(command, argc, argv, options))
        return COBRA_EXIT_USAGE;
    bool has_experiment = self->commands[COBRA_PIRATE] || self->commands[COBRA_BANDIT];
    bool needs_profile = !(has_experiment || self->recording) || self->binaries.count ||
                         self->html || self->phase != UNSET;
    if (argc - optind > 1 && has_experiment)
        return cobra_usage_error(command,
                                 "give one profile at most, and put each command in quotes");
    if (argc - optind > 1 || (argc == optind && needs_profile))
        return cobra_usage_error(command, "give one profile; 'cobra-opt merge' combines several");
    if (self->html && (self->is_json || self->phase != UNSET))
        return cobra_usage_error(command, "--html goes with neither --json nor --phase");
    self->profile = argv[optind];
    return COBRA_EXIT_SUCCESS;
}

static bool is_brief(const request *self) {
    return self->top == UNSET && !self->is_json && !self->html;
}

static size_t most_functions(const request *self) {
    if (self->top != UNSET)
        return (size_t)self->top;
    return self->is_json ? SIZE_MAX : self->html ? COBRA_EXPLAINED_ON_A_PAGE : DEFAULT_FUNCTIONS;
}

static bool diagnose(const request *self, answers *found, cobra_error *error) {
    uint32_t phase = self->phase == UNSET ? COBRA_NO_PHASE : (uint32_t)self->phase;
    cobra_diagnosis_request asked = {self->gigahertz, most_functions(self),
                                     is_brief(self) && !self->globs.count ? LEAST_SHOWN_SHARE : 0,
                                     self->globs.items, self->globs.count};
    found->all.diagnosis = &found->diagnosis;
    return cobra_findings_open(&found->findings, &found->catalog, self->profile, phase, error) &&
           (cobra_diagnose(&found->diagnosis, &found->catalog, &found->findings, asked, error) ||
            cobra_blame(error, self->profile));
}

static bool find_mixes(const request *self, answers *found, cobra_error *error) {
    bool ok = !self->recording || cobra_mix_by_branches(&found->mixes, self->recording, error);
    for (size_t i = 0; ok && i < self->binaries.count; i++)
        ok = cobra_mix_by_paths(&found->mixes, self->binaries.items[i], found->catalog.records,
                                error);
    cobra_mixes_keep(&found->mixes, self->globs.items, self->globs.count, most_functions(self));
    if (self->recording || self->binaries.count)
        found->all.mixes = &found->mixes;
    return ok;
}

static bool find_answers(const request *self, answers *found, cobra_error *error) {
    if ((self->profile && !diagnose(self, found, error)) || !find_mixes(self, found, error))
        return false;
    if (self->globs.count && !found->diagnosis.count && !found->mixes.count)
        return cobra_fail(
            error, "no function that ran matches '%s'; it may have been inlined into its callers",
            self->globs.items[0]);
    for (cobra_experiment_kind kind = 0; kind < COBRA_EXPERIMENT_KINDS; kind++) {
        if (!self->commands[kind])
            continue;
        found->experiments[kind] =
            (cobra_experiment){.kind = kind, .command = self->commands[kind]};
        found->all.experiments[kind] = &found->experiments[kind];
        if (!cobra_run_experiment(&found->experiments[kind], (int)self->runs, error))
            return false;
    }
    return true;
}

static bool write_answers(const request *self, const answers *found, cobra_error *error) {
    cobra_page page = {.profile_count = 1,
                       .profiles = {{self->profile, NULL, &found->catalog, &found->findings}},
                       .explanation = &found->all};
    if (self->html)
        return cobra_write_page(self->html, &page, error);
    (self->is_json ? cobra_write_json_explanation : cobra_print_explanation)(stdout, &found->all);
    return true;
}

static int run(int argc, char **argv) {
    request self = {.top = UNSET, .phase = UNSET, .runs = DEFAULT_RUNS};
    int status = read_request(&self, argc, argv);
    answers found = {0};
    cobra_error error;
    if (status == COBRA_EXIT_SUCCESS &&
        !(find_answers(&self, &found, &error) && write_answers(&self, &found, &error)))
        status = cobra_failure(&error);
    cobra_mixes_clear(&found.mixes);
    cobra_diagnosis_clear(&found.diagnosis);
    cobra_findings_close(&found.findings);
    cobra_catalog_close(&found.catalog);
    free(self.globs.items);
    free(self.binaries.items);
    return status;
}

const cobra_command cobra_explain_command = {
    .name = "explain",
    .summary = "name each hot function's bottleneck, and say what to do about it",
    .help =
        "Usage: cobra-opt explain [OPTION...] [PROFILE]\n\n"
        "Names each hot function's bottleneck, with the line, the evidence, advice and a\n"
        "breakdown of its cycles. It needs no hardware counters. Build with -fcobra-memory to\n"
        "find sharing too. --branch-records, --pirate and --bandit need no profile.\n\n"
        "  --top N                 explain the N hottest functions (default 10)\n"
        "  --function GLOB         explain only functions that match; may repeat\n"
        "  --phase N               explain only what happened in phase N\n"
        "  --ghz RATE              the clock rate of the machine that ran it (default 3)\n"
        "  --mix FILE              add the instruction mixes of this program or library, which\n"
        "                          made the profile; may repeat\n"
        "  --branch-records FILE   add instruction mixes from a recording of 'perf record -b'\n"
        "  --pirate CMD            time a command with less and less of the shared cache\n"
        "  --bandit CMD            time a command with less and less memory bandwidth\n"
        "  --runs N                time that command N times at each of six levels (default 4)\n"
        "  --json                  write JSON; by default it lists every function that ran\n"
        "  --html FILE             write the page of 'report --html', with all of this in it\n",
    .run = run,
};
