#include "cobra-opt/report/formats.h"

#include <libiberty/libiberty.h>
#include <libiberty/safe-ctype.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/selection.h"
#include "cobra-opt/report/model/lines.h"
#include "cobra-opt/report/output/print.h"
#include "cobra-opt/report/output/safe_text.h"
#include "support/sort.h"

#define PREAMBLE                                                                                   \
    "# Paths for -fcobra-paths=selected:FILE, one a line: FUNCTION FILE: LINE...\n"                \
    "# An @ID tells apart paths that have the same lines. To choose consecutive paths of one\n"    \
    "# call, join their lines with '|'.\n"

typedef struct {
    const cobra_entry *entry;
    const cobra_entry_path *path;
} choice;

static int most_work_first(const void *left, const void *right) {
    const choice *a = left, *b = right;
    if (a->path->work != b->path->work)
        return COBRA_COMPARE(b->path->work, a->path->work);
    return a->entry != b->entry ? COBRA_COMPARE(a->entry, b->entry)
                                : COBRA_COMPARE(a->path, b->path);
}

/* Its name alone, so that the tree can move, unless another file has that name too. */
static const char *file_name(const cobra_catalog *catalog, const char *path) {
    for (size_t i = 0; i < catalog->entry_count; i++) {
        const char *other = catalog->entries[i].file;
        if (cobra_path_has_ending(other, basename(path)) && strcmp(other, path) != 0)
            return path;
    }
    return basename(path);
}

/* Writes \xHH for each byte that is `special`, that the reader would trim, or that may not print.
 */
static void print_escaped(FILE *out, const char *name, const char *special) {
    char *printable = cobra_printable_text(name, strlen(name), strlen(name));
    bool prints = strcmp(printable, name) == 0;
    free(printable);
    for (const char *at = name; *at; at++) {
        bool is_trimmed = *at == ' ' && (at == name || !at[1]);
        if (strchr(special, *at) || is_trimmed || (!prints && !ISPRINT(*at)))
            fprintf(out, "\\x%02x", (unsigned char)*at);
        else
            fputc(*at, out);
    }
}

static bool print_choice(FILE *out, const cobra_catalog *catalog, choice chosen,
                         cobra_error *error) {
    const cobra_entry_path *path = chosen.path;
    cobra_path_finder *finder = cobra_path_finder_new(path->variant->record.function, error);
    if (!finder)
        return false;
    fputs("\n# ", out);
    cobra_print_name(out, chosen.entry->linker_name);
    fprintf(out, ": %s, %s of the profile\n", cobra_counted(path->count, "run").text,
            cobra_share_figure(path->work, catalog->work).text);
    print_escaped(out, chosen.entry->linker_name, "#\\ ");
    fputc(' ', out);
    print_escaped(out, file_name(catalog, chosen.entry->file), "#\\");
    fputc(':', out);
    cobra_line_walk walk = cobra_walk_lines(path->variant, path->id);
    for (uint32_t line; (line = cobra_next_line_number(&walk));)
        fprintf(out, " %u", line);
    if (cobra_path_needs_id(finder, (uint32_t)path->id))
        fprintf(out, " @%u", (uint32_t)path->id);
    fputc('\n', out);
    cobra_path_finder_free(finder);
    return true;
}

bool cobra_write_selection(FILE *out, const cobra_report *report, size_t most, cobra_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < report->chosen_count; i++)
        count += report->chosen[i]->path_count;
    if (!count)
        return cobra_fail(error, "%s: no path ran, so none can be chosen", report->profile_path);
    choice *all = xcalloc(count, sizeof *all), *next = all;
    for (size_t i = 0; i < report->chosen_count; i++)
        for (size_t j = 0; j < report->chosen[i]->path_count; j++)
            *next++ = (choice){report->chosen[i], &report->chosen[i]->paths[j]};
    qsort(all, count, sizeof *all, most_work_first);
    fputs(PREAMBLE, out);
    bool ok = true;
    for (size_t i = 0; ok && i < count && i < most; i++)
        ok = print_choice(out, report->catalog, all[i], error);
    free(all);
    return ok;
}
