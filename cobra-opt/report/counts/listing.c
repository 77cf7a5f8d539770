#include "cobra-opt/report/counts/sections.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cobra-opt/report/model/lines.h"
#include "cobra-opt/report/output/print.h"
#include "support/tally.h"
#include "support/vector.h"

/* A path then fits on half a screen. */
#define FIRST_ROWS 12
#define LAST_ROWS 6
#define FEWEST_LEFT_OUT 3

/* Of one call. In C++ the earlier ones are mostly the standard library's accessors. */
#define INLINED_ROWS 2

typedef struct {
    COBRA_VECTOR(cobra_line) rows;
    cobra_tally shown; /* by outer and own place */
} row_list;

static uint64_t place_of(const cobra_location *location) {
    return (uint64_t)location->file << 32 | location->line;
}

static bool add_row(row_list *list, cobra_line line, cobra_error *error) {
    uint64_t *times = cobra_tally_at(&list->shown, place_of(line.outer), place_of(line.own), error);
    if (times && !(*times)++ && line.own->line)
        COBRA_PUSH(&list->rows, line);
    return times && (!list->rows.failed || cobra_out_of_memory(error));
}

/* An inlined line stands under the call that brought it. */
static bool collect_rows(row_list *list, const cobra_entry_path *path, cobra_error *error) {
    cobra_line_walk walk = cobra_walk_lines(path->variant, path->id);
    for (cobra_line line; cobra_next_line(&walk, &line);)
        if (!add_row(list, (cobra_line){line.outer, line.outer}, error) ||
            !add_row(list, line, error))
            return false;
    return true;
}

/* Keeps the last rows of each run of inlined ones, and returns how many rows are left. */
static size_t thin_inlined_rows(cobra_line *rows, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        size_t run = 0;
        while (run <= INLINED_ROWS && i + run < count && rows[i + run].own != rows[i + run].outer)
            run++;
        if (run <= INLINED_ROWS)
            rows[kept++] = rows[i];
    }
    return kept;
}

static void print_row(FILE *out, const cobra_record *record, cobra_line line,
                      cobra_sources *sources) {
    const char *file = record->unit->strings[line.own->file];
    char *text = cobra_source_line(sources, record->unit, file, line.own->line);
    if (line.own == line.outer) {
        fprintf(out, "  %8" PRIu32 " |%s%s", line.own->line, text ? " " : "", text ? text : "");
    } else {
        fprintf(out, "  %8s |       > %s", "", text ? text + strspn(text, " ") : "");
        fputs(text ? "   [" : "[", out);
        cobra_print_function(out, record->unit->strings[line.own->inlined_name], file,
                             line.own->line);
        fputc(']', out);
    }
    /* A function can include lines from another file. */
    if (line.own == line.outer && line.own->file != record->function->file) {
        fputs("   [", out);
        cobra_print_text(out, basename(file));
        fputc(']', out);
    }
    fputc('\n', out);
    free(text);
}

bool cobra_print_listing(FILE *out, const cobra_entry_path *path, cobra_sources *sources,
                         bool is_whole, cobra_error *error) {
    row_list list = {0};
    bool ok = collect_rows(&list, path, error);
    cobra_line *rows = list.rows.items;
    size_t count = ok ? list.rows.count : 0;
    if (!is_whole)
        count = thin_inlined_rows(rows, count);
    bool is_cut = !is_whole && count >= FIRST_ROWS + FEWEST_LEFT_OUT + LAST_ROWS;
    for (size_t i = 0; i < count; i++) {
        if (is_cut && i == FIRST_ROWS) {
            i = count - LAST_ROWS;
            fprintf(out, "  %8s | (%zu more lines)\n", "...", i - FIRST_ROWS);
        }
        print_row(out, &path->variant->record, rows[i], sources);
    }
    free(rows);
    cobra_tally_clear(&list.shown);
    return ok;
}
