/* The calling contexts of a report's stretch: ranked for the process or for one thread, each with
 * its part of the miss sites. */
#ifndef COBRA_OPT_REPORT_OBSERVED_CONTEXT_VIEW_H
#define COBRA_OPT_REPORT_OBSERVED_CONTEXT_VIEW_H

#include <stdio.h>

#include "cobra-opt/report/model/report.h"

#define COBRA_ALL_THREADS UINT32_MAX

typedef struct {
    double running_ns, waiting_ns;
} cobra_context_time;

typedef struct {
    cobra_context_sample sample;
    const cobra_record *record;  /* NULL outside instrumented code */
    const cobra_miss_line *site; /* that it stalls at, or NULL */
    double miss_share;           /* of all sites' stalls */
} cobra_placed_sample;

typedef struct {
    uint32_t number;
    uint64_t times[COBRA_THREAD_STATES];
    cobra_context_time sampled;
} cobra_context_thread;

typedef struct {
    const cobra_report *report;
    const cobra_contexts *contexts;
    size_t sample_count;
    cobra_placed_sample *samples; /* by context */
    cobra_context_time whole;
    cobra_context_time *totals; /* by a context's number, with its callees */
    uint64_t certainties[COBRA_CONTEXT_CERTAINTIES];
    size_t thread_count; /* zero if no context was recorded */
    cobra_context_thread threads[COBRA_LAST_CONTEXT_THREAD + 1]; /* the busiest first */
} cobra_context_view;

extern const char *const cobra_certainty_words[COBRA_CONTEXT_CERTAINTIES];

/* Calls `show` with the view of the report's contexts, if it has any. */
bool cobra_show_contexts(FILE *out, const cobra_report *report,
                         void (*show)(FILE *, const cobra_context_view *), cobra_error *error);

/* What one thread, or all, did in one context, without its callees. */
typedef struct {
    const cobra_context *context; /* NULL for the samples that have none */
    uint32_t thread;
    cobra_context_time time;
    const cobra_placed_sample *first, *end; /* the context's, of every thread */
} cobra_context_row;

static inline bool cobra_row_has(const cobra_context_row *row, const cobra_placed_sample *placed) {
    return row->thread == COBRA_ALL_THREADS || row->thread == placed->sample.thread;
}

/* The longest running first. The caller frees them. */
cobra_context_row *cobra_context_rows(const cobra_context_view *view, uint32_t thread,
                                      size_t *count);
void cobra_sort_rows_by_waiting(cobra_context_row *rows, size_t count);

typedef struct {
    const cobra_miss_line *site;
    double share; /* of all sites' stalls */
} cobra_context_miss;

/* Lighter sites are not shared out among contexts. */
enum { COBRA_MOST_CONTEXT_SITES = 64 };

/* Fills `misses`, heaviest first, and returns how many. */
size_t cobra_context_misses(const cobra_context_view *view, const cobra_context_row *row,
                            cobra_context_miss misses[COBRA_MOST_CONTEXT_SITES]);

/* Each writes nothing if the profile has no contexts. */
bool cobra_print_contexts(FILE *out, const cobra_report *report, cobra_error *error);
bool cobra_write_json_contexts(FILE *out, const cobra_report *report, cobra_error *error);

#endif
