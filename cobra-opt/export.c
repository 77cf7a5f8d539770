/* cobra-opt export: writes a profile for other tools. */
#include <libiberty/libiberty.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/difference.h"
#include "cobra-opt/cli/command.h"
#include "cobra-opt/export/formats.h"
#include "cobra-opt/export/intervals.h"
#include "cobra-opt/report/output/name_match.h"
#include "cobra-opt/report/output/output.h"

extern const cobra_command cobra_export_command;

#define DEFAULT_GRAPHS 10

typedef struct {
    const char *name;
    cobra_export_writer *write;
} format;

static const format formats[] = {
    {"pprof", cobra_write_pprof},   {"perfetto", cobra_write_perfetto},
    {"folded", cobra_write_folded}, {"lcov", cobra_write_lcov},
    {"dot", cobra_write_dot},       {"llvm-sample", cobra_write_llvm_sample},
};
#define FORMAT_NAMES "pprof, perfetto, folded, lcov, dot and llvm-sample"

typedef struct {
    const format *format;
    const char *output, *profile, *since;
    const char **globs;
    size_t glob_count;
    long top, count; /* zero unless given */
    double interval; /* likewise */
} request;

static bool read_format(request *self, const char *name) {
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (!strcasecmp(name, formats[i].name))
            return (self->format = &formats[i]);
    cobra_usage_error(&cobra_export_command, "unknown format '%s'; the formats are " FORMAT_NAMES,
                      name);
    return false;
}

static bool read_option(request *self, int option) {
    const cobra_command *command = &cobra_export_command;
    switch (option) {
    case 'F':
        return read_format(self, optarg);
    case 'o':
        self->output = optarg;
        return true;
    case 's':
        self->since = optarg;
        return true;
    case 'f':
        self->globs[self->glob_count++] = optarg;
        return true;
    case 't':
        return cobra_integer_option(command, "--top", optarg, 1, INT_MAX, &self->top);
    case 'c':
        return cobra_integer_option(command, "--count", optarg, 1, INT_MAX, &self->count);
    case 'i':
        return cobra_interval_option(command, optarg, &self->interval);
    default:
        return false;
    }
}

static const char *fault_of(const request *self, int operand_count) {
    if (!self->format)
        return "name the format with --format; the formats are " FORMAT_NAMES;
    if (!*self->output)
        return "name the output with -o FILE, or -o - for standard output";
    if (operand_count != 1)
        return "give one profile; 'cobra-opt merge' combines several";
    if ((self->top || self->glob_count) && self->format->write != cobra_write_dot)
        return "--top and --function choose graphs, so they need --format dot";
    if (self->count && !self->interval)
        return "--count needs --interval";
    if (self->interval && self->since)
        return "--interval and --since cannot go together";
    if (self->interval && self->count != 1 && !cobra_names_each_interval(self->output))
        return "with --interval, put %n or %t in the output's name, so that each has its own file";
    return NULL;
}

static int read_request(request *self, int argc, char **argv) {
    static const struct option options[] = {
        {"format", required_argument, NULL, 'F'},   {"output", required_argument, NULL, 'o'},
        {"function", required_argument, NULL, 'f'}, {"top", required_argument, NULL, 't'},
        {"since", required_argument, NULL, 's'},    {"interval", required_argument, NULL, 'i'},
        {"count", required_argument, NULL, 'c'},    {0}};
    const cobra_command *command = &cobra_export_command;
    for (int option;
         (option = cobra_next_option(command, argc, argv, "o:", options)) != COBRA_OPTIONS_END;)
        if (!read_option(self, option))
            return COBRA_EXIT_USAGE;
    const char *fault = fault_of(self, argc - optind);
    self->profile = argv[optind];
    if (fault)
        cobra_usage_error(command, "%s", fault);
    return fault ? COBRA_EXIT_USAGE : COBRA_EXIT_SUCCESS;
}

typedef struct {
    cobra_export export;
    cobra_export_writer *write;
} job;

static bool write_job(FILE *out, const void *subject, cobra_error *error) {
    const job *self = subject;
    return self->write(out, &self->export, error);
}

static bool choose_graphs(const request *self, cobra_export *export, cobra_error *error) {
    const cobra_catalog *catalog = export->catalog;
    size_t top = self->top ? (size_t)self->top : DEFAULT_GRAPHS;
    export->drawn = xcalloc(catalog->ran_count, sizeof(const cobra_entry *));
    for (size_t i = 0; i < catalog->ran_count && export->drawn_count < top; i++)
        if (cobra_name_matches(catalog->entries[i].linker_name, self->globs, self->glob_count))
            export->drawn[export->drawn_count++] = &catalog->entries[i];
    return export->drawn_count || !self->glob_count || self->interval ||
           cobra_fail(error, "%s: no function that ran matches '%s'; it may have been inlined",
                      self->profile, self->globs[0]);
}

static bool export_stretch(const void *context, const cobra_interval_profile *stretch,
                           cobra_error *error) {
    const request *self = context;
    cobra_catalog catalog = {.profile = stretch->profile};
    job work = {{.profile_path = self->profile,
                 .catalog = &catalog,
                 .observations = cobra_profile_observations(stretch->profile, error),
                 .start_ns = stretch->start_ns,
                 .duration_ns = stretch->duration_ns},
                self->format->write};
    bool ok = work.export.observations &&
              (cobra_catalog_fill(&catalog, NULL, error) || cobra_blame(error, self->profile)) &&
              choose_graphs(self, &work.export, error) &&
              cobra_write_output(stretch->output, write_job, &work, error);
    if (ok && work.write == cobra_write_perfetto && !self->interval &&
        !work.export.observations->timeline.global.count)
        cobra_note("%s has no timeline, so the tracks are empty; only a run with the monitor "
                   "records one",
                   self->profile);
    free(work.export.drawn);
    cobra_catalog_clear(&catalog);
    return ok;
}

static bool export_once(const request *self, cobra_error *error) {
    cobra_profile *later = cobra_profile_read(self->profile, error);
    cobra_profile *earlier = later && self->since ? cobra_profile_read(self->since, error) : NULL;
    cobra_profile *change = earlier ? cobra_profile_difference(later, earlier, error) : NULL;
    cobra_interval_profile stretch = {.profile = self->since ? change : later,
                                      .output = self->output};
    bool ok = stretch.profile && export_stretch(self, &stretch, error);
    cobra_profile_free(change);
    cobra_profile_free(earlier);
    cobra_profile_free(later);
    return ok;
}

static int run(int argc, char **argv) {
    request self = {.output = "", .globs = xcalloc(argc, sizeof *self.globs)};
    int status = read_request(&self, argc, argv);
    cobra_export_schedule schedule = {.profile_path = self.profile,
                                      .output_pattern = self.output,
                                      .seconds = self.interval,
                                      .count = self.count,
                                      .export = export_stretch,
                                      .context = &self};
    cobra_error error;
    if (status == COBRA_EXIT_SUCCESS &&
        !(self.interval ? cobra_export_intervals(&schedule, &error) : export_once(&self, &error)))
        status = cobra_failure(&error);
    free(self.globs);
    return status;
}

const cobra_command cobra_export_command = {
    .name = "export",
    .summary = "write a profile in another tool's format",
    .help = "Usage: cobra-opt export --format FORMAT -o FILE [OPTION...] PROFILE\n\n"
            "Writes a profile for other tools. FORMAT is pprof (go tool pprof, Pyroscope, Parca),\n"
            "perfetto (a timeline of phases), folded (flamegraph.pl), lcov (genhtml), dot\n"
            "(Graphviz) or llvm-sample (clang's -fprofile-sample-use).\n\n"
            "  --format FORMAT      one of the above\n"
            "  -o, --output FILE    replaced whole or not at all; - is standard output\n"
            "  --top N              with dot: draw the N hottest functions (default 10)\n"
            "  --function GLOB      with dot: draw only functions that match; may repeat\n"
            "  --since EARLIER      export only what was added since the profile EARLIER\n"
            "  --interval SECONDS   export what each interval adds, and print each file's name;\n"
            "                       in FILE, %n is its number and %t its start in Unix time\n"
            "  --count N            stop after N intervals\n",
    .run = run,
};
