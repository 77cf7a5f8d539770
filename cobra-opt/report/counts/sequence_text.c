/* A sequence is shown as letters, with its repeats folded, above a key to the letters. */
#include "cobra-opt/report/counts/sections.h"
#include "cobra-opt/report/model/lines.h"
#include "cobra-opt/report/model/sequence_list.h"
#include "cobra-opt/report/output/print.h"

/* What fits on a line or two. Longer periods than this are not looked for. */
enum { MOST_LETTERS = 26, SHOWN_STEPS = 32, LONGEST_PERIOD = 16 };

typedef struct {
    size_t count;
    cobra_entry_path paths[MOST_LETTERS];
} letter_key;

static char letter_of(letter_key *key, const cobra_variant *variant, uint32_t id) {
    size_t index = 0;
    while (index < key->count &&
           (key->paths[index].variant != variant || key->paths[index].id != id))
        index++;
    if (index == MOST_LETTERS)
        return '?';
    key->paths[index] = (cobra_entry_path){.variant = variant, .id = id};
    key->count += index == key->count;
    return (char)('A' + index);
}

/* The period whose repeats cover most of the start of `ids`. Short ones read better written out. */
static uint32_t find_repeats(const uint32_t *ids, uint32_t length, uint32_t *period) {
    uint32_t covered = *period = 1;
    for (uint32_t tried = 1; tried <= LONGEST_PERIOD; tried++) {
        uint32_t end = tried;
        while (end < length && ids[end] == ids[end - tried])
            end++;
        end -= end % tried;
        if (end > tried && end > covered && end > 4) {
            covered = end;
            *period = tried;
        }
    }
    return covered / *period;
}

static void print_steps(FILE *out, const cobra_entry_sequence *item, letter_key *key) {
    cobra_sequence rest = item->counted->paths;
    for (uint32_t shown = 0, period; rest.length && shown < SHOWN_STEPS; shown += period) {
        uint32_t repeats = find_repeats(rest.ids, rest.length, &period);
        for (uint32_t i = 0; i < period; i++)
            fprintf(out, " %s%c", !i && period > 1 ? "(" : "",
                    letter_of(key, item->variant, rest.ids[i]));
        if (repeats > 1)
            fprintf(out, "%s x%s", period > 1 ? ")" : "", cobra_count_figure(repeats).text);
        rest = (cobra_sequence){rest.length - period * repeats, rest.ids + period * repeats};
    }
    if (rest.length)
        fprintf(out, " and %s more", cobra_count_figure(rest.length).text);
    fputc('\n', out);
}

static uint32_t longest(const cobra_sequence_list *list) {
    uint32_t length = 0;
    for (size_t i = 0; i < list->count; i++)
        if (length < list->items[i].counted->paths.length)
            length = list->items[i].counted->paths.length;
    return length;
}

/* Of runs, only the longest: the shorter ones are their parts. */
static void print_hottest(FILE *out, const cobra_sequence_list *list, size_t most) {
    uint32_t length = longest(list), least = list->kind == COBRA_PATHS_RUNS ? length : 0;
    if (length < 2 || !most)
        return;
    if (list->kind == COBRA_PATHS_RUNS)
        fprintf(out, "\n  Sequences of %u consecutive paths:\n", length);
    else
        fputs(list->kind == COBRA_PATHS_CYCLIC ? "\n  Whole calls:\n" : "\n  Chosen sequences:\n",
              out);
    letter_key key = {0};
    size_t seen = 0;
    for (const cobra_entry_sequence *item = list->items; item < list->items + list->count; item++) {
        if (item->counted->paths.length < least || seen++ >= most)
            continue;
        fprintf(out, "  %15s ", cobra_count_figure(item->counted->count).text);
        print_steps(out, item, &key);
    }
    if (seen > most)
        fprintf(out, "  %15s  (%s more)\n", "", cobra_count_figure(seen - most).text);
    for (size_t i = 0; i < key.count; i++) {
        fprintf(out, "    Path %c", (char)('A' + i));
        cobra_print_path_lines(out, key.paths[i].variant, key.paths[i].id);
        fputc('\n', out);
    }
}

static void print_dropped(FILE *out, const cobra_sequence_list *list) {
    if (list->dropped)
        fprintf(out,
                "\n  Dropped for lack of memory: the sequences of %s of %s %s (%s). Raise "
                "-fcobra-path-memory.\n",
                cobra_count_figure(list->dropped).text, cobra_count_figure(list->total).text,
                list->kind == COBRA_PATHS_RUNS ? "paths" : "calls",
                cobra_share_figure((double)list->dropped, (double)list->total).text);
}

static void print_new_paths(FILE *out, const cobra_entry *entry, size_t most) {
    size_t seen = 0;
    for (const cobra_entry_path *path = entry->paths; path < entry->paths + entry->path_count;
         path++) {
        if (!cobra_path_is_new(path) || seen++ >= most)
            continue;
        fprintf(out, "%s    %s", seen == 1 ? "\n  Never seen in training:\n" : "",
                cobra_counted(path->count, "run").text);
        cobra_print_path_lines(out, path->variant, path->id);
        fputc('\n', out);
    }
    if (most && seen > most)
        fprintf(out, "    (%s more)\n", cobra_count_figure(seen - most).text);
}

bool cobra_print_sequences(FILE *out, const cobra_report *report, const cobra_entry *entry,
                           cobra_error *error) {
    cobra_sequence_list list;
    bool ok = cobra_sequence_list_fill(&list, entry, error);
    if (ok) {
        print_hottest(out, &list, report->most_paths);
        print_dropped(out, &list);
        print_new_paths(out, entry, report->most_paths);
    }
    cobra_sequence_list_clear(&list);
    return ok;
}

static void print_left_out(FILE *out, const cobra_record *record, const char *before) {
    const cobra_function *function = record->function;
    fprintf(out, "%sLeft out: the %s of ", before,
            function->kind == COBRA_PATHS_SELECTED ? "counts" : "sequences");
    cobra_print_text(out, record->unit->path);
    fprintf(out, " built with -fcobra-paths=%s", cobra_path_kind_name(function->kind));
    if (function->run_length)
        fprintf(out, ":%u", function->run_length);
    fputs(", as the profile also holds that file with another kind.\n", out);
}

void cobra_print_kind_notes(FILE *out, const cobra_records *records, const char *before) {
    enum { SHOWN_FILES = 5 };
    size_t left_out = 0;
    bool is_selected = false, is_traced = false;
    for (size_t i = 0; i < cobra_records_count(records); i++) {
        const cobra_record *record = cobra_records_at(records, i);
        cobra_path_kind kind = record->function->kind;
        is_selected |= kind == COBRA_PATHS_SELECTED && !record->is_left_out;
        is_traced |= kind == COBRA_PATHS_TRACE;
        if (record->function == record->unit->functions && record->is_left_out &&
            cobra_path_kind_has_sequences(kind) && left_out++ < SHOWN_FILES)
            print_left_out(out, record, before);
    }
    if (left_out > SHOWN_FILES)
        fprintf(out, "%s%zu more files were left out too.\n", before, left_out - SHOWN_FILES);
    if (is_selected)
        fprintf(out, "%sOnly selected paths were counted; function entries were not.\n", before);
    if (is_traced)
        fprintf(out,
                "%sTraces are left out; 'cobra-opt trace' reads them from the program's folder.\n",
                before);
}
