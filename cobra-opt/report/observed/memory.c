#include "cobra-opt/report/observed/memory.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "profile/machine.h"
#include "support/sort.h"

/* A curve from fewer samples would be off by more than a tenth. */
#define LEAST_SAMPLES 25

/* Rarer strides and partners are mostly chance. */
#define LEAST_TOP_SHARE 0.02

/* Bounds the search for partners, which walks every function. */
#define MOST_ACCESSES 1000

static void draw_curve(const cobra_modelled_program *model, const cobra_reuses *reuses,
                       double curve[COBRA_CURVE_POINTS]) {
    for (int point = 0; point < COBRA_CURVE_POINTS; point++)
        curve[point] = cobra_statstack_miss_ratio(&model->stack, reuses, cobra_curve_bytes(point));
}

static void add_access(cobra_memory_view *view, const cobra_record *record, uint32_t access) {
    const cobra_modelled_program *model = &view->model;
    if (!cobra_model_facts(model, record, access, COBRA_FACT_ACCESSES).count)
        return;
    cobra_modelled_access seen;
    cobra_model_access(model, record, access, &seen);
    double truly = seen.sharing[COBRA_SHARING_TRUE], falsely = seen.sharing[COBRA_SHARING_FALSE];
    if (seen.executions < LEAST_SAMPLES * model->sample_weight && truly + falsely == 0)
        return;
    if (!(view->count & (view->count - 1))) /* the array is full at each power of two */
        view->accesses = XRESIZEVEC(cobra_memory_access, view->accesses, 2 * view->count + 1);
    cobra_memory_access *added = &view->accesses[view->count++];
    double ratio = cobra_statstack_miss_ratio(&model->stack, &seen.reuses, COBRA_L1_BYTES);
    *added = (cobra_memory_access){.record = record,
                                   .access = access,
                                   .executions = seen.executions,
                                   .true_sharing = truly,
                                   .false_sharing = falsely,
                                   .weight = ratio * seen.executions + truly + falsely};
    draw_curve(model, &seen.reuses, added->curve);
}

static int heaviest_first(const void *left, const void *right) {
    const cobra_memory_access *a = left, *b = right;
    if (a->weight != b->weight)
        return COBRA_COMPARE(b->weight, a->weight);
    if (a->record->unit_checksum != b->record->unit_checksum)
        return COBRA_COMPARE(a->record->unit_checksum, b->record->unit_checksum);
    return COBRA_COMPARE(a->record->first_point + a->access, b->record->first_point + b->access);
}

static void fill_view(cobra_memory_view *view) {
    draw_curve(&view->model, &view->model.program, view->curve);
    for (size_t i = 0; i < cobra_records_count(view->records); i++) {
        const cobra_record *record = cobra_records_at(view->records, i);
        for (uint32_t access = 0; access < record->function->access_count; access++)
            add_access(view, record, access);
    }
    if (view->count)
        qsort(view->accesses, view->count, sizeof *view->accesses, heaviest_first);
    view->count = view->count < MOST_ACCESSES ? view->count : MOST_ACCESSES;
}

bool cobra_show_memory(FILE *out, const cobra_report *report,
                       void (*show)(FILE *, const cobra_memory_view *), cobra_error *error) {
    const cobra_facts *facts = &report->findings->facts;
    if (!cobra_facts_get(facts,
                         (cobra_fact){.kind = COBRA_FACT_SAMPLES, .detail = COBRA_SOURCE_MODEL}))
        return true;
    cobra_memory_view view = {.records = report->catalog->records,
                              .most_shown = report->most_findings};
    bool ok = cobra_model_open(&view.model, facts, error);
    if (ok) {
        fill_view(&view);
        show(out, &view);
    }
    cobra_model_close(&view.model);
    free(view.accesses);
    return ok;
}

static void add_top_fact(cobra_top_facts *top_facts, uint64_t detail, double share) {
    size_t at = top_facts->count;
    top_facts->count += top_facts->count < COBRA_MOST_TOP_FACTS;
    for (; at && top_facts->items[at - 1].share < share; at--)
        if (at < COBRA_MOST_TOP_FACTS)
            top_facts->items[at] = top_facts->items[at - 1];
    if (at < COBRA_MOST_TOP_FACTS) {
        top_facts->items[at].detail = detail;
        top_facts->items[at].share = share;
    }
}

cobra_top_facts cobra_memory_top_facts(const cobra_memory_view *view,
                                       const cobra_memory_access *access, uint32_t kind) {
    cobra_fact_list facts = cobra_model_facts(&view->model, access->record, access->access, kind);
    double whole = kind == COBRA_FACT_STRIDE ? access->executions
                                             : access->true_sharing + access->false_sharing;
    cobra_top_facts top_facts = {0};
    for (size_t i = 0; whole > 0 && i < facts.count; i++) {
        double share = (double)facts.items[i].count / whole;
        if (share >= LEAST_TOP_SHARE)
            add_top_fact(&top_facts, facts.items[i].detail, share < 1 ? share : 1);
    }
    return top_facts;
}

cobra_memory_place cobra_place_of_partner(const cobra_records *records, uint64_t discriminator) {
    for (size_t i = 0; discriminator && i < cobra_records_count(records); i++) {
        const cobra_record *record = cobra_records_at(records, i);
        const cobra_function *function = record->function;
        uint32_t point = ((uint32_t)discriminator - cobra_point_discriminator(function, 0)) >> 1;
        if (point < cobra_function_point_count(function))
            return cobra_place_of_access(record, point - function->graph.node_count);
    }
    return (cobra_memory_place){0};
}
