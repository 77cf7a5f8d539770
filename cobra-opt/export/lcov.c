/* An lcov tracefile. Inlined code counts where it was written, so a function adds rows to many
 * files; all rows are gathered, sorted by file, and summed as they are written. */
#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

#include "cobra-opt/export/formats.h"
#include "cobra-opt/report/model/line_counts.h"
#include "cobra-opt/report/model/lines.h"
#include "profile/units/unit_sources.h"
#include "support/saturate.h"
#include "support/sort.h"
#include "support/vector.h"

typedef enum { FUNCTION, BRANCH, LINE, ROW_KINDS } row_kind;

typedef struct {
    const char *file;
    const char *name; /* of a function that has code of its own; else "" */
    const char *inlined_name;
    uint64_t count;
    row_kind kind;
    uint32_t line;
    uint32_t branch, way; /* which of the line's branches, and which of its edges */
    bool shares_name;     /* with a function at another line of the file */
    bool was_reached;     /* the branch, by any way */
} row;

typedef COBRA_VECTOR(row) row_vector;

static void add_row(row_vector *rows, row item) {
    item.name = item.name ? item.name : "";
    /* The format has no way to write a line break in a name. */
    if (item.line && !strpbrk(item.file, "\r\n") && !strpbrk(item.name, "\r\n"))
        COBRA_PUSH_OR_EXIT(rows, item);
}

static void add_lines(row_vector *rows, const cobra_record *record, const uint64_t *runs) {
    const cobra_function *function = record->function;
    bool *has_callee = xcalloc(function->location_count, sizeof *has_callee);
    for (uint32_t i = 0; i < function->location_count; i++) {
        const cobra_location *location = &function->locations[i];
        const char *file = record->unit->strings[location->file];
        add_row(rows, (row){.file = file, .kind = LINE, .line = location->line, .count = runs[i]});
        uint32_t call = location->inlined_at;
        if (call == COBRA_NO_INDEX || has_callee[call])
            continue;
        has_callee[call] = true;
        add_row(rows, (row){.file = file,
                            .kind = FUNCTION,
                            .line = cobra_definition_line(record->unit, function, location),
                            .inlined_name = record->unit->strings[location->inlined_name],
                            .count = runs[call]});
    }
    free(has_callee);
}

/* Numbering the branches of each location makes the copies of an inlined one add up. */
static void add_branches(row_vector *rows, const cobra_record *record, const cobra_flow *flow) {
    const cobra_function *function = record->function;
    uint32_t *branch_counts = xcalloc(function->location_count, sizeof *branch_counts);
    for (uint32_t block = 0; block < function->graph.node_count; block++) {
        uint32_t degree = cobra_graph_out_degree(&function->graph, block);
        const cobra_location *location = cobra_last_line(function, block).own;
        if (degree < 2 || !location)
            continue;
        row item = {.file = record->unit->strings[location->file],
                    .kind = BRANCH,
                    .line = location->line,
                    .branch = branch_counts[location - function->locations]++,
                    .was_reached = flow->blocks[block]};
        for (; item.way < degree; item.way++) {
            item.count = flow->edges[function->graph.first_edge[block] + item.way];
            add_row(rows, item);
        }
    }
    free(branch_counts);
}

static bool add_record(row_vector *rows, const cobra_record *record, cobra_error *error) {
    const cobra_function *function = record->function;
    add_row(rows, (row){.file = record->unit->strings[function->file],
                        .kind = FUNCTION,
                        .line = function->line,
                        .name = function->name,
                        .count = record->entries});
    cobra_flow flow;
    bool ok = cobra_flow_of(&flow, record, error);
    uint64_t *runs = cobra_location_runs(function, flow.blocks);
    add_lines(rows, record, runs);
    add_branches(rows, record, &flow);
    /* genhtml leaves out a file that has functions but no lines. */
    if (!function->location_count)
        add_row(rows, (row){.file = record->unit->strings[function->file],
                            .kind = LINE,
                            .line = function->line,
                            .count = record->entries});
    free(runs);
    cobra_flow_free(&flow);
    return ok;
}

static int compare_places(const row *a, const row *b) {
    int order = a->file == b->file ? 0 : strcmp(a->file, b->file);
    if (!order)
        order = COBRA_COMPARE(a->kind, b->kind);
    if (!order)
        order = COBRA_COMPARE(a->line, b->line);
    if (!order)
        order = COBRA_COMPARE(a->branch, b->branch);
    return order ? order : COBRA_COMPARE(a->way, b->way);
}

/* Inlined calls come last, right after a copy with a name of its own, which they then join. */
static int in_order(const void *left, const void *right) {
    const row *a = left, *b = right;
    int order = compare_places(a, b);
    return order ? order : strcmp(b->name, a->name);
}

static size_t sum_equal_rows(row *rows, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        row *last = kept ? &rows[kept - 1] : NULL;
        if (last && !compare_places(last, &rows[i]) &&
            (!*rows[i].name || !strcmp(last->name, rows[i].name))) {
            cobra_accumulate(&last->count, rows[i].count);
            last->was_reached |= rows[i].was_reached;
        } else {
            rows[kept++] = rows[i];
        }
    }
    return kept;
}

static const char *name_of(const row *item) {
    return *item->name || !item->inlined_name ? item->name : item->inlined_name;
}

static int by_name(const void *left, const void *right) {
    const row *a = left, *b = right;
    int order = COBRA_COMPARE(a->kind, b->kind);
    if (!order)
        order = strcmp(name_of(a), name_of(b));
    return order ? order : strcmp(a->file, b->file);
}

/* lcov knows a function by its name, which inlined overloads and lambdas have in common. */
static void find_shared_names(row *rows, size_t count) {
    qsort(rows, count, sizeof *rows, by_name);
    for (size_t i = 1; i < count && rows[i].kind == FUNCTION; i++)
        if (!by_name(&rows[i - 1], &rows[i]))
            rows[i - 1].shares_name = rows[i].shares_name = true;
    qsort(rows, count, sizeof *rows, in_order);
}

/* A comma ends a field. */
static void write_name(FILE *out, const row *item) {
    for (const char *next = name_of(item); *next; next++)
        fputc(strchr(",\r\n", *next) ? ';' : *next, out);
    if (item->shares_name)
        fprintf(out, "@%" PRIu32, item->line);
    fputc('\n', out);
}

static void write_row(FILE *out, const row *item) {
    if (item->kind == FUNCTION) {
        fprintf(out, "FN:%" PRIu32 ",", item->line);
        write_name(out, item);
        fprintf(out, "FNDA:%" PRIu64 ",", item->count);
        write_name(out, item);
    } else if (item->kind == BRANCH) {
        fprintf(out, "BRDA:%" PRIu32 ",%" PRIu32 ",%" PRIu32 ",", item->line, item->branch,
                item->way);
        if (item->was_reached)
            fprintf(out, "%" PRIu64 "\n", item->count);
        else
            fputs("-\n", out);
    } else {
        fprintf(out, "DA:%" PRIu32 ",%" PRIu64 "\n", item->line, item->count);
    }
}

/* Writes the file of the first row, and returns the row after its last. */
static const row *write_file(FILE *out, const row *next, const row *end) {
    static const char *const totals[ROW_KINDS] = {"FN", "BR", "L"};
    const char *file = next->file;
    fprintf(out, "TN:\nSF:%s\n", file);
    for (row_kind kind = 0; kind < ROW_KINDS; kind++) {
        size_t found = 0, hit = 0;
        for (; next < end && next->kind == kind && !strcmp(next->file, file); next++, found++) {
            write_row(out, next);
            hit += next->count > 0;
        }
        fprintf(out, "%sF:%zu\n%sH:%zu\n", totals[kind], found, totals[kind], hit);
    }
    fputs("end_of_record\n", out);
    return next;
}

bool cobra_write_lcov(FILE *out, const cobra_export *export, cobra_error *error) {
    const cobra_catalog *catalog = export->catalog;
    row_vector rows = {0};
    bool ok = true;
    for (size_t i = 0; i < catalog->entry_count; i++)
        for (size_t j = 0; ok && j < catalog->entries[i].variant_count; j++)
            ok = add_record(&rows, &catalog->entries[i].variants[j].record, error);
    if (ok && rows.count) {
        COBRA_SORT(&rows, in_order);
        rows.count = sum_equal_rows(rows.items, rows.count);
        find_shared_names(rows.items, rows.count);
        const row *end = rows.items + rows.count;
        for (const row *next = rows.items; next < end;)
            next = write_file(out, next, end);
    }
    free(rows.items);
    return ok;
}
