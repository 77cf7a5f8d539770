#include "cobra-opt/import/replay.h"

#include "cobra-opt/import/programs.h"
#include "monitor/sampling/attribution.h"
#include "support/hash_table.h"

typedef struct {
    uint32_t pid;
    cobra_code_map code;
    UT_hash_handle hh;
} process;

typedef struct {
    process *processes; /* only those that have mapped the profile's code */
    cobra_pool pool;
    cobra_programs programs;
    cobra_attribution attribution;
} player;

static process *find_process(const player *p, uint32_t pid) {
    process *found;
    HASH_FIND(hh, p->processes, &pid, sizeof pid, found);
    return found;
}

static process *ensure_process(player *p, uint32_t pid, cobra_error *error) {
    process *found = find_process(p, pid);
    if (found || !(found = cobra_pool_array(&p->pool, 1, sizeof *found, error)))
        return found;
    found->pid = pid;
    HASH_ADD(hh, p->processes, pid, sizeof pid, found);
    return COBRA_HASH_ADDED(found->hh) || cobra_out_of_memory(error) ? found : NULL;
}

static bool play_mapping(player *p, const cobra_perf_record *record, cobra_error *error) {
    cobra_binary *binary = NULL;
    if (record->in_user_mode &&
        !cobra_programs_find(&p->programs, &record->mapping, &binary, error))
        return false;
    process *owner = binary ? ensure_process(p, record->pid, error) : find_process(p, record->pid);
    if (owner)
        cobra_code_map_add(&owner->code, &record->mapping, binary);
    return owner || !binary;
}

/* A process that starts anew takes its parent's code, or none after an exec. */
static bool play_start(player *p, uint32_t pid, const process *parent, cobra_error *error) {
    process *child = parent ? ensure_process(p, pid, error) : find_process(p, pid);
    if (child)
        cobra_code_map_copy(&child->code, parent ? &parent->code : &(cobra_code_map){0});
    return child || !parent;
}

static bool play(player *p, const cobra_event *event, const cobra_perf_record *record,
                 cobra_facts *facts, cobra_error *error) {
    if (record->kind == COBRA_PERF_MAPPING)
        return play_mapping(p, record, error);
    if (record->kind == COBRA_PERF_FORK)
        return play_start(p, record->pid, find_process(p, record->parent), error);
    if (record->kind == COBRA_PERF_EXEC)
        return play_start(p, record->pid, NULL, error);
    const process *owner = find_process(p, record->pid);
    return cobra_attribute(&p->attribution, owner ? &owner->code : &(cobra_code_map){0}, event,
                           record, facts, error);
}

static uint64_t total_of(const cobra_facts *facts, uint32_t kind, cobra_miss_source source) {
    return cobra_facts_get(facts, (cobra_fact){.kind = kind, .detail = source});
}

static bool summarise(const player *p, uint64_t lost, cobra_facts *facts,
                      cobra_import_summary *summary, cobra_error *error) {
    uint64_t of_memory = total_of(facts, COBRA_FACT_SAMPLES, COBRA_SOURCE_PMU);
    summary->source = of_memory ? COBRA_SOURCE_PMU : COBRA_SOURCE_TIMER;
    summary->samples = of_memory + total_of(facts, COBRA_FACT_SAMPLES, COBRA_SOURCE_TIMER);
    summary->traced = p->attribution.traced;
    summary->left_out = p->programs.left_out;
    cobra_fact loss = {.kind = COBRA_FACT_LOST_SAMPLES, .detail = summary->source, .count = lost};
    if (!cobra_facts_add(facts, loss, error))
        return false;
    summary->lost = total_of(facts, COBRA_FACT_LOST_SAMPLES, COBRA_SOURCE_PMU) +
                    total_of(facts, COBRA_FACT_LOST_SAMPLES, COBRA_SOURCE_TIMER);
    return true;
}

static bool explain_no_samples(const cobra_perf_history *history, cobra_error *error) {
    for (size_t i = 0; i < history->count; i++)
        if (history->moments[i].record.kind == COBRA_PERF_SAMPLE)
            return cobra_fail(error,
                              "its samples are of '%s', which tells of neither time nor "
                              "memory; use 'perf mem record', or '-e cycles' or '-e cpu-clock'",
                              history->recording.events[history->moments[i].event].name);
    return cobra_fail(error, "it holds no samples; record a longer run");
}

static bool explain_none_traced(const player *p, cobra_error *error) {
    const char *left_out = p->programs.left_out.message, *missing = p->programs.missing.message;
    if (*left_out)
        return cobra_fail(error, "%s", left_out);
    if (p->processes)
        return cobra_fail(error,
                          "none of its samples is in the profile's code; record a longer run");
    return cobra_fail(error,
                      "it names no program that was built with -fcobra-generate%s%s; "
                      "record the run that makes the profile, and keep its binaries in place",
                      *missing ? ", though " : "", missing);
}

bool cobra_replay(const cobra_perf_history *history, const cobra_records *records,
                  cobra_facts *facts, cobra_import_summary *summary, cobra_error *error) {
    player p = {.programs = {.recording = &history->recording, .records = records}};
    p.programs.points = &p.attribution.points;
    bool ok = true;
    for (size_t i = 0; ok && i < history->count; i++) {
        const cobra_moment *moment = &history->moments[i];
        ok = play(&p, &history->recording.events[moment->event], &moment->record, facts, error);
    }
    ok = ok && summarise(&p, history->lost, facts, summary, error) &&
         (summary->samples || explain_no_samples(history, error)) &&
         (summary->traced || explain_none_traced(&p, error));
    for (process *next = p.processes; next; next = next->hh.next)
        cobra_code_map_clear(&next->code);
    HASH_CLEAR(hh, p.processes);
    cobra_pool_clear(&p.pool);
    cobra_programs_clear(&p.programs);
    cobra_attribution_clear(&p.attribution);
    return ok;
}
