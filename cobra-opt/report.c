/* cobra-opt report: hot functions and their paths, phases and misses. */
#include <libiberty/libiberty.h>
#include <limits.h>
#include <stdlib.h>

#include "cobra-opt/cli/command.h"
#include "cobra-opt/html/page.h"
#include "cobra-opt/report/formats.h"
#include "cobra-opt/report/output/name_match.h"
#include "cobra-opt/report/selection.h"

extern const cobra_command cobra_report_command;

/* What the text shows unless asked for more. JSON has everything. */
#define DEFAULT_FUNCTIONS 10
#define DEFAULT_PATHS 3
#define UNSET (-1L)

typedef struct {
    bool is_json, is_selection;
    long top, paths, phase;
    const char **globs;
    size_t glob_count;
    const char *profile, *html, *remarks;
} request;

static bool read_option(request *self, int option) {
    const cobra_command *command = &cobra_report_command;
    switch (option) {
    case 'j':
        self->is_json = true;
        return true;
    case 's':
        self->is_selection = true;
        return true;
    case 'f':
        self->globs[self->glob_count++] = optarg;
        return true;
    case 'H':
        self->html = optarg;
        return true;
    case 'R':
        self->remarks = optarg;
        return true;
    case 't':
        return cobra_integer_option(command, "--top", optarg, 1, INT_MAX, &self->top);
    case 'p':
        return cobra_integer_option(command, "--paths", optarg, 0, INT_MAX, &self->paths);
    case 'P':
        return cobra_integer_option(command, "--phase", optarg, 0, INT_MAX, &self->phase);
    default:
        return false;
    }
}

static int read_request(request *self, int argc, char **argv) {
    static const struct option options[] = {{"json", no_argument, NULL, 'j'},
                                            {"function", required_argument, NULL, 'f'},
                                            {"top", required_argument, NULL, 't'},
                                            {"paths", required_argument, NULL, 'p'},
                                            {"phase", required_argument, NULL, 'P'},
                                            {"selection", no_argument, NULL, 's'},
                                            {"html", required_argument, NULL, 'H'},
                                            {"remarks", required_argument, NULL, 'R'},
                                            {0}};
    const cobra_command *command = &cobra_report_command;
    for (int option;
         (option = cobra_next_option(command, argc, argv, "", options)) != COBRA_OPTIONS_END;)
        if (!read_option(self, option))
            return COBRA_EXIT_USAGE;
    if (argc - optind != 1)
        return cobra_usage_error(command, "give one profile; 'cobra-opt merge' combines several");
    if (self->is_json && self->is_selection)
        return cobra_usage_error(command, "--json and --selection cannot go together");
    if (self->remarks && !self->html)
        return cobra_usage_error(command, "--remarks needs --html");
    if (self->html && (self->is_json || self->is_selection || self->glob_count ||
                       self->paths != UNSET || self->phase != UNSET))
        return cobra_usage_error(
            command, "--html goes only with --top and --remarks; choose the rest on the page");
    self->profile = argv[optind];
    return COBRA_EXIT_SUCCESS;
}

static size_t most(const request *self, long asked, size_t in_text) {
    if (asked != UNSET)
        return (size_t)asked;
    return self->is_json ? SIZE_MAX : in_text;
}

static bool write_report(const request *self, const cobra_catalog *catalog,
                         const cobra_findings *findings, cobra_error *error) {
    size_t top = most(self, self->top, DEFAULT_FUNCTIONS);
    cobra_report report = {.profile_path = self->profile,
                           .catalog = catalog,
                           .chosen = xcalloc(catalog->ran_count, sizeof(const cobra_entry *)),
                           .most_paths = most(self, self->paths, DEFAULT_PATHS),
                           .has_whole_paths = self->glob_count > 0,
                           .findings = findings,
                           .most_findings = self->glob_count ? 0 : top};
    for (size_t i = 0; i < catalog->ran_count && (self->is_selection || report.chosen_count < top);
         i++)
        if (cobra_name_matches(catalog->entries[i].linker_name, self->globs, self->glob_count))
            report.chosen[report.chosen_count++] = &catalog->entries[i];
    bool ok;
    if (self->glob_count && !report.chosen_count)
        ok = cobra_fail(error,
                        "%s: no function that ran matches '%s'; it may have been inlined into its "
                        "callers",
                        self->profile, self->globs[0]);
    else if (self->is_selection)
        ok = cobra_write_selection(stdout, &report, top, error);
    else if (self->is_json)
        ok = cobra_write_json_report(stdout, &report, error);
    else
        ok = cobra_write_text_report(stdout, &report, error);
    free(report.chosen);
    return ok;
}

static bool write_page(const request *self, const cobra_catalog *catalog,
                       const cobra_findings *findings, cobra_error *error) {
    cobra_page page = {.profile_count = 1,
                       .profiles = {{self->profile, self->remarks, catalog, findings}},
                       .most_details = most(self, self->top, 0)};
    return cobra_write_page(self->html, &page, error);
}

static int run(int argc, char **argv) {
    request self = {
        .top = UNSET, .paths = UNSET, .phase = UNSET, .globs = xcalloc(argc, sizeof *self.globs)};
    int status = read_request(&self, argc, argv);
    if (status == COBRA_EXIT_SUCCESS) {
        cobra_error error;
        cobra_catalog catalog;
        cobra_findings findings;
        uint32_t phase = self.phase == UNSET ? COBRA_NO_PHASE : (uint32_t)self.phase;
        if (!cobra_findings_open(&findings, &catalog, self.profile, phase, &error) ||
            !(self.html ? write_page : write_report)(&self, &catalog, &findings, &error))
            status = cobra_failure(&error);
        cobra_findings_close(&findings);
        cobra_catalog_close(&catalog);
    }
    free(self.globs);
    return status;
}

const cobra_command cobra_report_command = {
    .name = "report",
    .summary = "show a profile's hot functions and paths, phases and misses",
    .help =
        "Usage: cobra-opt report [OPTION...] PROFILE\n\n"
        "Shows the hot functions, the phases and what sets each apart, the cache misses, and\n"
        "each function's hot paths, branches and values. PROFILE is the folder that an\n"
        "instrumented program writes, even while it runs, or a file from 'cobra-opt merge'.\n\n"
        "  --top N           show the N hottest functions, phases and miss sites (default 10)\n"
        "  --phase N         show only what happened in phase N\n"
        "  --paths N         show the N hottest paths of each (default 3)\n"
        "  --function GLOB   show only functions that match, with their paths in full;\n"
        "                    may repeat\n"
        "  --selection       write the --top hottest paths as a file for -fcobra-paths=selected:\n"
        "  --html FILE       write one page that works offline; --top is then how many functions\n"
        "                    keep their paths and source (default 500)\n"
        "  --remarks FILE    with --html: a build's log, with the output of -Rpass=cobra\n"
        "                    (default: PROFILE.remarks, which 'cobra-opt optimize' writes)\n"
        "  --json            write JSON; by default it lists every function and path that ran\n",
    .run = run,
};
