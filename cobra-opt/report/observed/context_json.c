/* The "contexts" of the JSON report. Each item is built, written and freed in turn. */
#include <stdlib.h>

#include "cobra-opt/report/counts/json_paths.h"
#include "cobra-opt/report/observed/context_paths.h"
#include "support/clock.h"

/* Lighter contexts have too few samples to tell their paths by. */
enum { MOST_ROWS_WITH_PATHS = 32 };

static void add_time(json_object *object, cobra_context_time time) {
    cobra_json_real(object, "running_ms", time.running_ns / COBRA_NS_PER_MS);
    cobra_json_real(object, "waiting_ms", time.waiting_ns / COBRA_NS_PER_MS);
}

static void add_context(json_object *object, const char *key, const cobra_context *context) {
    if (context)
        cobra_json_count(object, key, context->number);
    else
        json_object_object_add(object, key, NULL);
}

static void add_paths(json_object *list, cobra_context_paths hot) {
    for (const cobra_context_path *next = hot.paths; next < hot.paths + hot.count; next++) {
        json_object *path = cobra_json_object(list, NULL);
        cobra_json_add(path, "lines", cobra_json_lines(next->path->variant, next->path->id));
        cobra_json_name(path, "function", hot.entry->linker_name);
        cobra_json_real(path, "share", next->share);
    }
}

static void add_misses(json_object *list, const cobra_context_view *view,
                       const cobra_context_row *row) {
    cobra_context_miss misses[COBRA_MOST_CONTEXT_SITES];
    size_t count = cobra_context_misses(view, row, misses);
    for (const cobra_context_miss *miss = misses; miss < misses + count; miss++) {
        json_object *site = cobra_json_object(list, NULL);
        cobra_json_place(site, miss->site->linker_name, miss->site->file, miss->site->line);
        cobra_json_real(site, "share", miss->share);
    }
}

static void write_rows(FILE *out, const cobra_context_view *view, uint32_t thread) {
    size_t count;
    cobra_context_row *rows = cobra_context_rows(view, thread, &count);
    for (size_t i = 0; i < count; i++) {
        json_object *item = json_object_new_object();
        add_context(item, "context", rows[i].context);
        add_time(item, rows[i].time);
        json_object *paths = cobra_json_array(item, "paths");
        if (i < MOST_ROWS_WITH_PATHS)
            add_paths(paths, cobra_find_context_paths(view, &rows[i]));
        add_misses(cobra_json_array(item, "misses"), view, &rows[i]);
        cobra_json_write_item(out, i, item);
    }
    free(rows);
}

static void write_tree(FILE *out, const cobra_context_view *view) {
    for (const cobra_context *next = NULL; (next = cobra_contexts_next(view->contexts, next));) {
        json_object *item = json_object_new_object();
        cobra_json_name(item, "function", next->name);
        add_context(item, "caller", next->caller);
        cobra_json_flag(item, "inlined", !next->frame_bytes && next->caller);
        add_time(item, view->totals[next->number]);
        cobra_json_write_item(out, next->number, item);
    }
}

static void write_threads(FILE *out, const cobra_context_view *view) {
    for (size_t i = 0; i < view->thread_count; i++) {
        const uint64_t *times = view->threads[i].times;
        json_object *members = json_object_new_object();
        add_time(members, (cobra_context_time){(double)times[COBRA_THREAD_RUNNING],
                                               (double)times[COBRA_THREAD_BLOCKED]});
        cobra_json_real(members, "queued_ms", (double)times[COBRA_THREAD_QUEUED] / COBRA_NS_PER_MS);
        fprintf(out, "%s\n{\"thread\":%u", i ? "," : "", view->threads[i].number);
        cobra_json_write_members(out, members);
        fputs(",\"contexts\":[", out);
        write_rows(out, view, view->threads[i].number);
        fputs("]}", out);
    }
}

static void write_view(FILE *out, const cobra_context_view *view) {
    json_object *samples = json_object_new_object();
    for (size_t how = 0; how < COBRA_CONTEXT_CERTAINTIES; how++)
        cobra_json_count(samples, cobra_certainty_words[how], view->certainties[how]);
    fputs(",\n\"contexts\":{\"samples\":", out);
    cobra_json_write_item(out, 0, samples);
    fputs(",\n\"process\":[", out);
    write_rows(out, view, COBRA_ALL_THREADS);
    fputs("],\n\"threads\":[", out);
    write_threads(out, view);
    fputs("],\n\"tree\":[", out);
    write_tree(out, view);
    fputs("]}", out);
}

bool cobra_write_json_contexts(FILE *out, const cobra_report *report, cobra_error *error) {
    return cobra_show_contexts(out, report, write_view, error);
}
