#include "cobra-opt/report/observed/sections.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cobra-opt/report/output/print.h"

#define COLUMNS 64 /* with a label, they fit in 80 */
#define SHOWN_THREADS 8
#define IDLE_MARK '.'

static const char marks[COBRA_MOST_PHASES + 1] =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+*";

typedef struct {
    double start, end;
} window;

/* The phase that fills most of the window, unless it is mostly idle. */
static char mark_of(const cobra_spans *spans, uint32_t thread, window column) {
    double times[COBRA_MOST_PHASES] = {0}, busy = 0;
    uint32_t best = 0;
    for (const cobra_span *span = spans->items; span < spans->items + spans->count; span++) {
        double time =
            fmin((double)span->end_ns, column.end) - fmax((double)span->start_ns, column.start);
        if (span->thread != thread || time <= 0)
            continue;
        busy += time;
        times[span->phase] += time;
        best = times[span->phase] > times[best] ? span->phase : best;
    }
    return (char)(2 * busy > column.end - column.start ? marks[best] : IDLE_MARK);
}

/* Returns whether it used a mark that is not a digit. */
static bool print_strip(FILE *out, const char *label, const cobra_spans *spans, uint32_t thread,
                        window whole) {
    char strip[COLUMNS + 1] = "";
    double width = (whole.end - whole.start) / COLUMNS;
    for (int i = 0; i < COLUMNS; i++)
        strip[i] = mark_of(spans, thread,
                           (window){whole.start + i * width, whole.start + (i + 1) * width});
    fprintf(out, "  %-10s %s\n", label, strip);
    return strpbrk(strip, marks + 10);
}

/* The lowest thread number from `least` on, or UINT64_MAX. */
static uint64_t next_thread(const cobra_spans *spans, uint64_t least) {
    uint64_t next = UINT64_MAX;
    for (size_t i = 0; i < spans->count; i++)
        if (spans->items[i].thread >= least && spans->items[i].thread < next)
            next = spans->items[i].thread;
    return next;
}

static bool print_threads(FILE *out, const cobra_spans *spans, window whole) {
    uint64_t thread = next_thread(spans, 0);
    if (thread == UINT64_MAX || next_thread(spans, thread + 1) == UINT64_MAX)
        return false;
    bool has_letters = false;
    for (int shown = 0; shown < SHOWN_THREADS && thread != UINT64_MAX; shown++) {
        cobra_figure label = cobra_format_figure("thread %" PRIu64, thread);
        has_letters |= print_strip(out, label.text, spans, (uint32_t)thread, whole);
        thread = next_thread(spans, thread + 1);
    }
    if (thread != UINT64_MAX)
        fputs("  (more threads)\n", out);
    return has_letters;
}

void cobra_print_timeline(FILE *out, const cobra_timeline *timeline) {
    const cobra_spans *global = &timeline->global;
    if (!global->count)
        return;
    window whole = {(double)global->items->start_ns,
                    (double)global->items[global->count - 1].end_ns};
    fprintf(out, "\nThe newest run, from %s to %s ('%c' is idle%s):\n",
            cobra_time_figure(whole.start).text, cobra_time_figure(whole.end).text, IDLE_MARK,
            timeline->dropped_spans ? "; older spans were dropped" : "");
    bool has_letters = print_strip(out, "process", global, 0, whole);
    has_letters |= print_threads(out, &timeline->threads, whole);
    if (has_letters)
        fputs("  a to z are phases 10 to 35, A to Z are 36 to 61, + is 62 and * is 63.\n", out);
}
