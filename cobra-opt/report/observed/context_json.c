/* The "contexts" of the JSON report. Each item is built, written and freed in turn. */
#include <inttypes.h>
#include <stdlib.h>

#include "cobra-opt/report/model/lines.h"
#include "cobra-opt/report/observed/context_paths.h"
#include "cobra-opt/report/output/json_values.h"
#include "cobra-opt/report/output/print.h"

#define NS_PER_MS 1e6

/* Lighter contexts have too few samples to tell their paths by. */
enum { MOST_ROWS_WITH_PATHS = 32 };

static json_object *new_figure(double value, int digits) {
    cobra_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f", digits, value);
    return json_object_new_double_s(value, figure.text);
}

static bool set_ms(json_object *object, const char *key, double nanoseconds) {
    return cobra_json_set(object, key, new_figure(nanoseconds / NS_PER_MS, 3));
}

static bool set_time(json_object *object, cobra_context_time time) {
    return set_ms(object, "running_ms", time.running_ns) &&
           set_ms(object, "waiting_ms", time.waiting_ns);
}

static bool set_context(json_object *object, const char *key, const cobra_context *context) {
    return context ? cobra_json_set(object, key, json_object_new_uint64(context->number))
                   : object && !json_object_object_add(object, key, NULL);
}

static json_object *new_path(const cobra_entry *entry, cobra_context_path hot) {
    json_object *path = json_object_new_object(), *lines = json_object_new_array();
    cobra_line_walk walk = cobra_walk_lines(hot.path->variant, hot.path->id);
    bool ok = true;
    for (uint32_t line; ok && (line = cobra_next_line_number(&walk));)
        ok = cobra_json_append(lines, json_object_new_int64(line));
    ok = cobra_json_set(path, "lines", cobra_json_if_whole(lines, ok)) &&
         cobra_json_set(path, "function", cobra_json_name(entry->linker_name)) &&
         cobra_json_set(path, "share", new_figure(hot.share, 6));
    return cobra_json_if_whole(path, ok);
}

static json_object *new_paths(const cobra_context_paths *hot) {
    json_object *paths = json_object_new_array();
    bool ok = true;
    for (size_t i = 0; ok && i < hot->count; i++)
        ok = cobra_json_append(paths, new_path(hot->entry, hot->paths[i]));
    return cobra_json_if_whole(paths, ok);
}

static json_object *new_miss(cobra_context_miss miss) {
    json_object *site = json_object_new_object();
    bool ok = cobra_json_set(site, "function", cobra_json_name(miss.site->linker_name)) &&
              cobra_json_set(site, "file", cobra_json_text(miss.site->file)) &&
              cobra_json_set(site, "line", json_object_new_uint64(miss.site->line)) &&
              cobra_json_set(site, "share", new_figure(miss.share, 6));
    return cobra_json_if_whole(site, ok);
}

static json_object *new_misses(const cobra_context_view *view, const cobra_context_row *row) {
    cobra_context_miss misses[COBRA_MOST_CONTEXT_SITES];
    size_t count = cobra_context_misses(view, row, misses);
    json_object *sites = json_object_new_array();
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = cobra_json_append(sites, new_miss(misses[i]));
    return cobra_json_if_whole(sites, ok);
}

static json_object *new_row(const cobra_context_view *view, const cobra_context_row *row,
                            bool has_paths) {
    json_object *item = json_object_new_object();
    cobra_context_paths hot =
        has_paths ? cobra_find_context_paths(view, row) : (cobra_context_paths){0};
    bool ok = set_context(item, "context", row->context) && set_time(item, row->time) &&
              cobra_json_set(item, "paths", new_paths(&hot)) &&
              cobra_json_set(item, "misses", new_misses(view, row));
    return cobra_json_if_whole(item, ok);
}

static bool write_rows(FILE *out, const cobra_context_view *view, uint32_t thread) {
    size_t count;
    cobra_context_row *rows = cobra_context_rows(view, thread, &count);
    bool ok = true;
    fputc('[', out);
    for (size_t i = 0; ok && i < count; i++)
        ok = cobra_json_write(out, i ? ",\n" : "\n",
                              new_row(view, &rows[i], i < MOST_ROWS_WITH_PATHS));
    fputc(']', out);
    free(rows);
    return ok;
}

static bool write_tree(FILE *out, const cobra_context_view *view) {
    bool ok = true;
    fputs(",\n\"tree\":[", out);
    for (const cobra_context *next = NULL;
         ok && (next = cobra_contexts_next(view->contexts, next));) {
        json_object *item = json_object_new_object();
        ok = cobra_json_set(item, "function", cobra_json_name(next->name)) &&
             set_context(item, "caller", next->caller) &&
             cobra_json_set(item, "inlined",
                            json_object_new_boolean(!next->frame_bytes && next->caller)) &&
             set_time(item, view->totals[next->number]);
        ok = cobra_json_write(out, next->number ? ",\n" : "\n", cobra_json_if_whole(item, ok));
    }
    fputc(']', out);
    return ok;
}

static bool write_threads(FILE *out, const cobra_context_view *view) {
    bool ok = true;
    fputs(",\n\"threads\":[", out);
    for (size_t i = 0; ok && i < view->thread_count; i++) {
        const cobra_context_thread *thread = &view->threads[i];
        fprintf(out,
                "%s\n{\"thread\":%" PRIu32
                ",\"running_ms\":%.3f,\"waiting_ms\":%.3f,\"queued_ms\":%.3f,\"contexts\":",
                i ? "," : "", thread->number,
                (double)thread->times[COBRA_THREAD_RUNNING] / NS_PER_MS,
                (double)thread->times[COBRA_THREAD_BLOCKED] / NS_PER_MS,
                (double)thread->times[COBRA_THREAD_QUEUED] / NS_PER_MS);
        ok = write_rows(out, view, thread->number);
        fputc('}', out);
    }
    fputc(']', out);
    return ok;
}

static bool write_view(FILE *out, const cobra_context_view *view) {
    const uint64_t *samples = view->certainties;
    fprintf(out,
            ",\n\"contexts\":{\"samples\":{\"unwound\":%" PRIu64 ",\"inferred\":%" PRIu64
            ",\"ambiguous\":%" PRIu64 ",\"unknown\":%" PRIu64 "},\n\"process\":",
            samples[COBRA_CONTEXT_UNWOUND], samples[COBRA_CONTEXT_INFERRED],
            samples[COBRA_CONTEXT_AMBIGUOUS], samples[COBRA_CONTEXT_UNKNOWN]);
    bool ok = write_rows(out, view, COBRA_ALL_THREADS) && write_threads(out, view) &&
              write_tree(out, view);
    fputc('}', out);
    return ok;
}

bool cobra_write_json_contexts(FILE *out, const cobra_report *report, cobra_error *error) {
    cobra_context_view view;
    bool ok = cobra_context_view_open(&view, report, error) &&
              (!view.thread_count || write_view(out, &view) || cobra_out_of_memory(error));
    cobra_context_view_close(&view);
    return ok;
}
