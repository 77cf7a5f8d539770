#include <stdlib.h>

#include "cobra-opt/explain/explanation.h"
#include "cobra-opt/explain/wording.h"
#include "cobra-opt/report/json_values.h"

#define SCHEMA 1

static bool set_number(json_object *object, const char *key, double value) {
    char text[32];
    snprintf(text, sizeof text, "%.6g", value);
    return cobra_json_set(object, key, json_object_new_double_s(value, text));
}

static bool set_string(json_object *object, const char *key, const char *text) {
    return cobra_json_set(object, key, cobra_json_text(text));
}

/* Frees the words. */
static bool set_words(json_object *object, const char *key, char *words) {
    bool ok = set_string(object, key, words);
    free(words);
    return ok;
}

/* The nodes from `*next` on that have its depth, each with its parts. */
static json_object *new_costs(const cobra_account *account, const cobra_cost_node **next) {
    json_object *costs = json_object_new_object();
    bool ok = true;
    for (int depth = (*next)->depth; ok && (*next)->name && (*next)->depth == depth;) {
        const cobra_cost_node *node = (*next)++;
        json_object *cost = json_object_new_object();
        ok = set_number(cost, "cycles", cobra_node_cycles(account, node)) &&
             cobra_json_set(cost, "measured",
                            json_object_new_boolean(cobra_node_is_measured(account, node))) &&
             ((*next)->depth <= depth || cobra_json_set(cost, "parts", new_costs(account, next)));
        ok = cobra_json_set(costs, node->name, cobra_json_if_whole(cost, ok));
    }
    return cobra_json_if_whole(costs, ok);
}

static json_object *new_features(const cobra_verdict *verdict) {
    json_object *features = json_object_new_object();
    bool ok = true;
    for (cobra_class class = 0; ok && class < COBRA_CLASSES; class ++)
        ok = set_number(features, cobra_feature_names[class], verdict->features[class]);
    return cobra_json_if_whole(features, ok);
}

static bool set_site(json_object *object, const cobra_cause *cause) {
    if (!cause || !cause->location)
        return true;
    json_object *site = json_object_new_object();
    bool ok = set_string(site, "file", cause->unit->strings[cause->location->file]) &&
              cobra_json_set(site, "line", json_object_new_int64(cause->location->line));
    return cobra_json_set(object, "site", cobra_json_if_whole(site, ok));
}

static bool set_judged(json_object *object, const cobra_judged *judged,
                       const cobra_diagnosis *diagnosis) {
    const cobra_verdict *verdict = &judged->verdict;
    const cobra_cost_node *root = cobra_cost_nodes;
    return set_string(object, "bottleneck", cobra_bottleneck_name(verdict)) &&
           set_words(object, "advice", cobra_word_advice(judged, diagnosis)) &&
           set_words(object, "evidence", cobra_word_evidence(judged)) &&
           set_site(object, cobra_verdict_cause(verdict, &judged->account)) &&
           set_number(object, "share", judged->share) &&
           set_number(object, "at_stake", judged->share * cobra_verdict_stake(verdict)) &&
           set_number(object, "samples", verdict->grounds.samples) &&
           set_number(object, "cycles", cobra_account_total(&judged->account)) &&
           cobra_json_set(object, "costs", new_costs(&judged->account, &root)) &&
           cobra_json_set(object, "features", new_features(verdict));
}

static json_object *new_phases(const cobra_diagnosed *f, const cobra_diagnosis *diagnosis) {
    json_object *phases = json_object_new_array();
    bool ok = true;
    for (size_t i = 0; ok && i < f->phase_count; i++) {
        json_object *phase = json_object_new_object();
        ok = cobra_json_set(phase, "id", json_object_new_int64(f->phases[i].phase)) &&
             set_judged(phase, &f->phases[i], diagnosis);
        ok = cobra_json_append(phases, cobra_json_if_whole(phase, ok));
    }
    return cobra_json_if_whole(phases, ok);
}

static json_object *new_function(const cobra_diagnosed *f, const cobra_diagnosis *diagnosis) {
    json_object *function = json_object_new_object();
    bool ok = cobra_json_set(function, "name", cobra_json_name(f->function->name)) &&
              set_string(function, "file", f->unit->strings[f->function->file]) &&
              set_judged(function, &f->whole, diagnosis) &&
              cobra_json_set(function, "phases", new_phases(f, diagnosis));
    return cobra_json_if_whole(function, ok);
}

static json_object *new_program(const cobra_diagnosis *diagnosis) {
    cobra_grounds grounds = diagnosis->program.verdict.grounds;
    const char *source = diagnosis->is_rate_measured ? "pmu"
                         : grounds.has_clock         ? "timer"
                         : grounds.has_model         ? "model"
                                                     : "counts";
    json_object *program = json_object_new_object();
    bool ok = set_string(program, "source", source) &&
              set_number(program, "ghz", diagnosis->gigahertz) &&
              set_judged(program, &diagnosis->program, diagnosis);
    return cobra_json_if_whole(program, ok);
}

bool cobra_write_json_explanation(FILE *out, const cobra_explanation *explanation,
                                  cobra_error *error) {
    const cobra_diagnosis *diagnosis = explanation->diagnosis;
    bool ok = true;
    fprintf(out, "{\"schema\":%d,\"functions\":[", SCHEMA);
    for (size_t i = 0; ok && diagnosis && i < diagnosis->count; i++)
        ok = cobra_json_write(out, i ? ",\n" : "\n",
                              new_function(&diagnosis->functions[i], diagnosis));
    fputs("\n]", out);
    ok = ok && (!diagnosis || cobra_json_write(out, ",\n\"program\":", new_program(diagnosis)));
    fputs("}\n", out);
    return ok || cobra_out_of_memory(error);
}
