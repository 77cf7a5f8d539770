/* cobra-opt explain: names each hot function's bottleneck, and says what to do about it. */
#include <libiberty/libiberty.h>
#include <limits.h>
#include <stdlib.h>

#include "cobra-opt/command.h"
#include "cobra-opt/explain/explanation.h"
#include "cobra-opt/report/name_filter.h"

extern const cobra_command cobra_explain_command;

/* The text leaves out the functions after the first that have less of the time than this. */
#define LEAST_SHOWN_SHARE 0.01
#define DEFAULT_FUNCTIONS 10
#define UNSET (-1L)

#define SLOWEST_GIGAHERTZ 0.1
#define FASTEST_GIGAHERTZ 20.0

typedef struct {
    bool is_json;
    long top, phase;
    double gigahertz;
    const char **globs;
    size_t glob_count;
    const char *profile;
} request;

static bool read_gigahertz(request *self) {
    char *end;
    self->gigahertz = strtod(optarg, &end);
    if (!*end && self->gigahertz >= SLOWEST_GIGAHERTZ && self->gigahertz <= FASTEST_GIGAHERTZ)
        return true;
    cobra_usage_error(&cobra_explain_command, "--ghz takes a number from %g to %g, not '%s'",
                      SLOWEST_GIGAHERTZ, FASTEST_GIGAHERTZ, optarg);
    return false;
}

static bool read_option(request *self, int option) {
    const cobra_command *command = &cobra_explain_command;
    switch (option) {
    case 'j':
        self->is_json = true;
        return true;
    case 'f':
        self->globs[self->glob_count++] = optarg;
        return true;
    case 't':
        return cobra_integer_option(command, "--top", optarg, 1, INT_MAX, &self->top);
    case 'P':
        return cobra_integer_option(command, "--phase", optarg, 0, INT_MAX, &self->phase);
    case 'g':
        return read_gigahertz(self);
    default:
        return false;
    }
}

static int read_request(request *self, int argc, char **argv) {
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'},      {"function", required_argument, NULL, 'f'},
        {"top", required_argument, NULL, 't'}, {"phase", required_argument, NULL, 'P'},
        {"ghz", required_argument, NULL, 'g'}, {0}};
    const cobra_command *command = &cobra_explain_command;
    for (int option;
         (option = cobra_next_option(command, argc, argv, "", options)) != COBRA_OPTIONS_END;)
        if (!read_option(self, option))
            return COBRA_EXIT_USAGE;
    if (argc - optind != 1)
        return cobra_usage_error(command, "give one profile; 'cobra-opt merge' combines several");
    self->profile = argv[optind];
    return COBRA_EXIT_SUCCESS;
}

static bool is_wanted(const void *context, const char *linker_name) {
    const request *self = context;
    return cobra_name_matches(self->globs, self->glob_count, linker_name);
}

static bool diagnose(const request *self, const cobra_catalog *catalog,
                     const cobra_findings *findings, cobra_diagnosis *diagnosis,
                     cobra_error *error) {
    bool is_brief = self->top == UNSET && !self->is_json;
    cobra_diagnosis_request asked = {.gigahertz = self->gigahertz,
                                     .most_functions = is_brief             ? DEFAULT_FUNCTIONS
                                                       : self->top == UNSET ? SIZE_MAX
                                                                            : (size_t)self->top,
                                     .least_share =
                                         is_brief && !self->glob_count ? LEAST_SHOWN_SHARE : 0,
                                     .is_wanted = is_wanted,
                                     .context = self};
    if (!cobra_diagnose(diagnosis, catalog, findings, asked, error))
        return cobra_blame(error, self->profile);
    if (self->glob_count && !diagnosis->count)
        return cobra_fail(error,
                          "%s: no function that ran matches '%s'; it may have been inlined into "
                          "its callers",
                          self->profile, self->globs[0]);
    return true;
}

static bool explain(const request *self, cobra_error *error) {
    cobra_catalog catalog;
    cobra_findings findings;
    cobra_diagnosis diagnosis = {0};
    cobra_explanation all = {.diagnosis = &diagnosis};
    uint32_t phase = self->phase == UNSET ? COBRA_NO_PHASE : (uint32_t)self->phase;
    bool ok = cobra_findings_open(&findings, &catalog, self->profile, phase, error) &&
              diagnose(self, &catalog, &findings, &diagnosis, error);
    if (ok && self->is_json)
        ok = cobra_write_json_explanation(stdout, &all, error);
    else if (ok)
        cobra_print_explanation(stdout, &all);
    cobra_diagnosis_clear(&diagnosis);
    cobra_findings_close(&findings);
    cobra_catalog_close(&catalog);
    return ok;
}

static int run(int argc, char **argv) {
    request self = {.top = UNSET, .phase = UNSET, .globs = xcalloc(argc, sizeof *self.globs)};
    int status = read_request(&self, argc, argv);
    cobra_error error;
    if (status == COBRA_EXIT_SUCCESS && !explain(&self, &error))
        status = cobra_failure(&error);
    free(self.globs);
    return status;
}

const cobra_command cobra_explain_command = {
    .name = "explain",
    .summary = "name each hot function's bottleneck, and say what to do about it",
    .help =
        "Usage: cobra-opt explain [OPTION...] PROFILE\n\n"
        "Gives each hot function a verdict, with its line, its evidence, advice, and a tree of\n"
        "its cycles. It needs no PMU. A build with -fcobra-memory also tells sharing.\n\n"
        "  --top N           explain the N hottest functions (default 10)\n"
        "  --function GLOB   explain only functions that match; may repeat\n"
        "  --phase N         explain only what happened in phase N\n"
        "  --ghz RATE        the clock rate of the machine that ran it (default 3)\n"
        "  --json            write JSON; by default it lists every function that ran\n",
    .run = run,
};
