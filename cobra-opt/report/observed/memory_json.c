#include "cobra-opt/report/observed/memory.h"
#include "cobra-opt/report/output/json.h"

static void add_curve(json_object *object, const double *curve) {
    json_object *ratios = cobra_json_array(object, "miss_ratios");
    for (int point = 0; point < COBRA_CURVE_POINTS; point++)
        cobra_json_real(ratios, NULL, curve[point]);
}

static void add_place(json_object *object, cobra_memory_place place) {
    if (place.linker_name)
        cobra_json_place(object, place.linker_name, place.file, place.line);
}

static void add_top_facts(json_object *list, const cobra_memory_view *view,
                          const cobra_memory_access *access, uint32_t kind) {
    cobra_top_facts top_facts = cobra_memory_top_facts(view, access, kind);
    for (size_t i = 0; i < top_facts.count; i++) {
        json_object *item = cobra_json_object(list, NULL);
        uint64_t detail = top_facts.items[i].detail;
        if (kind == COBRA_FACT_STRIDE) {
            cobra_json_add(item, "bytes", json_object_new_int64((int64_t)detail));
        } else if (kind == COBRA_FACT_PARTNER) {
            add_place(item, cobra_place_of_partner(view->records, detail));
        } else {
            cobra_json_count(item, "from", detail >> 32);
            cobra_json_count(item, "to", (uint32_t)detail);
        }
        cobra_json_real(item, "share", top_facts.items[i].share);
    }
}

static void add_access(json_object *item, const cobra_memory_view *view,
                       const cobra_memory_access *access) {
    add_place(item, cobra_place_of_access(access->record, access->access));
    cobra_json_flag(item, "writes", access->record->function->accesses[access->access].writes);
    cobra_json_real(item, "executions", access->executions);
    add_curve(item, access->curve);
    add_top_facts(cobra_json_array(item, "strides"), view, access, COBRA_FACT_STRIDE);
    if (access->true_sharing + access->false_sharing == 0)
        return;
    json_object *sharing = cobra_json_object(item, "sharing");
    cobra_json_real(sharing, "true", access->true_sharing);
    cobra_json_real(sharing, "false", access->false_sharing);
    add_top_facts(cobra_json_array(sharing, "with"), view, access, COBRA_FACT_PARTNER);
    add_top_facts(cobra_json_array(sharing, "threads"), view, access, COBRA_FACT_THREAD_PAIR);
}

static void write_view(FILE *out, const cobra_memory_view *view) {
    json_object *members = json_object_new_object(),
                *model = cobra_json_object(members, "memory_model");
    cobra_json_count(model, "cache_bytes", view->model.cache_bytes);
    json_object *sizes = cobra_json_array(model, "sizes");
    for (int point = 0; point < COBRA_CURVE_POINTS; point++)
        cobra_json_count(sizes, NULL, cobra_curve_bytes(point));
    add_curve(model, view->curve);
    json_object *accesses = cobra_json_array(model, "accesses");
    for (size_t i = 0; i < view->count; i++)
        add_access(cobra_json_object(accesses, NULL), view, &view->accesses[i]);
    cobra_json_write_members(out, members);
}

bool cobra_write_json_memory(FILE *out, const cobra_report *report, cobra_error *error) {
    return cobra_show_memory(out, report, write_view, error);
}
