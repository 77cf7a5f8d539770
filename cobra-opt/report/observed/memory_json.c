#include "cobra-opt/report/observed/memory.h"
#include "cobra-opt/report/output/json_values.h"
#include "cobra-opt/report/output/print.h"

/* Further digits would be noise. */
static json_object *new_estimate(double value) {
    cobra_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.6g", value);
    return json_object_new_double_s(value, figure.text);
}

static json_object *new_sizes(void) {
    json_object *sizes = json_object_new_array();
    bool ok = true;
    for (int point = 0; ok && point < COBRA_CURVE_POINTS; point++)
        ok = cobra_json_append(sizes, json_object_new_uint64(cobra_curve_bytes(point)));
    return cobra_json_if_whole(sizes, ok);
}

static json_object *new_curve(const double *curve) {
    json_object *ratios = json_object_new_array();
    bool ok = true;
    for (int point = 0; ok && point < COBRA_CURVE_POINTS; point++)
        ok = cobra_json_append(ratios, new_estimate(curve[point]));
    return cobra_json_if_whole(ratios, ok);
}

static bool set_place(json_object *object, cobra_memory_place place) {
    return !place.linker_name ||
           (cobra_json_set(object, "function", cobra_json_name(place.linker_name)) &&
            cobra_json_set(object, "file", cobra_json_text(place.file)) &&
            cobra_json_set(object, "line", json_object_new_uint64(place.line)));
}

static bool set_detail(json_object *object, const cobra_records *records, uint32_t kind,
                       uint64_t detail) {
    if (kind == COBRA_FACT_STRIDE)
        return cobra_json_set(object, "bytes", json_object_new_int64((int64_t)detail));
    if (kind == COBRA_FACT_PARTNER)
        return set_place(object, cobra_place_of_partner(records, detail));
    return cobra_json_set(object, "from", json_object_new_uint64(detail >> 32)) &&
           cobra_json_set(object, "to", json_object_new_uint64((uint32_t)detail));
}

static json_object *new_leaders(const cobra_memory_view *view, const cobra_records *records,
                                const cobra_memory_access *access, uint32_t kind) {
    cobra_leaders leaders = cobra_memory_leaders(view, access, kind);
    json_object *list = json_object_new_array();
    bool ok = true;
    for (size_t i = 0; ok && i < leaders.count; i++) {
        json_object *item = json_object_new_object();
        ok = set_detail(item, records, kind, leaders.items[i].detail) &&
             cobra_json_set(item, "share", new_estimate(leaders.items[i].share));
        ok = cobra_json_append(list, cobra_json_if_whole(item, ok));
    }
    return cobra_json_if_whole(list, ok);
}

static json_object *new_sharing(const cobra_memory_view *view, const cobra_records *records,
                                const cobra_memory_access *access) {
    json_object *sharing = json_object_new_object();
    bool ok =
        cobra_json_set(sharing, "true", new_estimate(access->true_sharing)) &&
        cobra_json_set(sharing, "false", new_estimate(access->false_sharing)) &&
        cobra_json_set(sharing, "with", new_leaders(view, records, access, COBRA_FACT_PARTNER)) &&
        cobra_json_set(sharing, "threads",
                       new_leaders(view, records, access, COBRA_FACT_THREAD_PAIR));
    return cobra_json_if_whole(sharing, ok);
}

static json_object *new_access(const cobra_memory_view *view, const cobra_records *records,
                               const cobra_memory_access *access) {
    json_object *item = json_object_new_object();
    bool writes = access->record->function->accesses[access->access].writes;
    bool ok =
        set_place(item, cobra_place_of_access(access->record, access->access)) &&
        cobra_json_set(item, "writes", json_object_new_boolean(writes)) &&
        cobra_json_set(item, "executions", new_estimate(access->executions)) &&
        cobra_json_set(item, "miss_ratios", new_curve(access->curve)) &&
        cobra_json_set(item, "strides", new_leaders(view, records, access, COBRA_FACT_STRIDE)) &&
        (access->true_sharing + access->false_sharing == 0 ||
         cobra_json_set(item, "sharing", new_sharing(view, records, access)));
    return cobra_json_if_whole(item, ok);
}

static json_object *new_accesses(const cobra_memory_view *view, const cobra_records *records) {
    json_object *accesses = json_object_new_array();
    bool ok = true;
    for (size_t i = 0; ok && i < view->count; i++)
        ok = cobra_json_append(accesses, new_access(view, records, &view->accesses[i]));
    return cobra_json_if_whole(accesses, ok);
}

static json_object *new_model(const cobra_memory_view *view, const cobra_records *records) {
    json_object *model = json_object_new_object();
    bool ok =
        cobra_json_set(model, "cache_bytes", json_object_new_uint64(view->model.cache_bytes)) &&
        cobra_json_set(model, "sizes", new_sizes()) &&
        cobra_json_set(model, "miss_ratios", new_curve(view->curve)) &&
        cobra_json_set(model, "accesses", new_accesses(view, records));
    return cobra_json_if_whole(model, ok);
}

bool cobra_write_json_memory(FILE *out, const cobra_report *report, cobra_error *error) {
    if (!cobra_has_memory_model(report))
        return true;
    cobra_memory_view view;
    bool ok = cobra_memory_view_open(&view, report, error) &&
              (cobra_json_write(
                   out, ",\n\"memory_model\":", new_model(&view, report->catalog->records)) ||
               cobra_out_of_memory(error));
    cobra_memory_view_close(&view);
    return ok;
}
