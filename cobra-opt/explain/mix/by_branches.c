/* Hybrid basic block profiling. The code between two successive branch records ran straight, which
 * counts its blocks. A sample's own address counts its block too, once divided by the block's
 * length. Skid spoils that for short blocks, so those take the first estimate and long ones the
 * second. */
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

#include "cobra-opt/cli/command.h"
#include "cobra-opt/explain/mix/mix.h"
#include "cobra-opt/import/replay.h"

#define LONGEST_SHORT_BLOCK 18

/* In blocks. A longer straight run comes of records that do not follow each other. */
#define LONGEST_RUN 1024

typedef struct {
    const char *path;
    cobra_code code; /* its functions are listed at the first sample */
    cobra_error fault;
    bool is_sampled;
} mapped_file;

typedef struct {
    COBRA_VECTOR(mapped_file) files;
    uint64_t runs;
    bool counts_instructions;
} reader;

typedef struct {
    cobra_machine_function *function;
    uint32_t block;
    uint64_t address;
} place;

static bool examine(void *context, cobra_recorded_binary *file, cobra_error *error) {
    reader *self = context;
    if (!file->binary)
        cobra_note("warning: a binary is left out: %s", file->fault.message);
    file->is_wanted = file->binary;
    return !file->binary ||
           COBRA_PUSH(
               &self->files,
               {file->path, {.binary = cobra_binary_retain(file->binary)}, .fault = file->fault}) ||
           cobra_out_of_memory(error);
}

static place locate(const reader *self, const cobra_code_map *code, uint64_t address) {
    cobra_binary *binary = cobra_code_map_find(code, address, &address);
    if (!binary)
        return (place){0};
    mapped_file *file = self->files.items;
    while (file->code.binary != binary)
        file++;
    if (!file->is_sampled && !*file->fault.message && !cobra_code_read(&file->code, &file->fault))
        cobra_blame(&file->fault, file->path);
    file->is_sampled = true;
    cobra_machine_function *function = cobra_code_find(&file->code, address);
    return (place){function, function ? cobra_block_at(function, address) : 0, address};
}

static bool counts_instructions(const struct perf_event_attr *attr) {
    enum { RETIRED_INSTRUCTIONS = 0xc0 }; /* on Intel and AMD alike */
    return attr->type == PERF_TYPE_HARDWARE
               ? (uint32_t)attr->config == PERF_COUNT_HW_INSTRUCTIONS
               : attr->type >= PERF_TYPE_RAW && (uint8_t)attr->config == RETIRED_INSTRUCTIONS;
}

static bool counts_branches(const struct perf_event_attr *attr) {
    enum { INTEL_TAKEN = 0x20c4, AMD_TAKEN = 0xc4 };
    return attr->type >= PERF_TYPE_RAW &&
           (attr->config == INTEL_TAKEN || attr->config == AMD_TAKEN);
}

typedef struct {
    cobra_machine_function *function;
    uint32_t first, last;
} run;

/* The run from the target of one record to the source of the next, which comes before it. */
static bool find_run(const reader *self, const cobra_code_map *code,
                     const cobra_perf_record *record, uint64_t index, run *found) {
    struct perf_branch_entry pair[2];
    memcpy(pair, record->sample.branches + index * sizeof *pair, sizeof pair);
    place from = locate(self, code, pair[1].to), to = locate(self, code, pair[0].from);
    if (!from.function || from.function != to.function || from.address > to.address ||
        to.block - from.block > LONGEST_RUN)
        return false;
    for (uint32_t block = from.block; block < to.block; block++)
        if (from.function->blocks[block].next == COBRA_NO_BLOCK)
            return false;
    *found = (run){from.function, from.block, to.block};
    return true;
}

/* Calls end runs but not blocks, so a run may hold a part of its first block, or of its last. */
static double part_in_run(const cobra_machine_function *function, uint32_t block) {
    const cobra_machine_block *own = &function->blocks[block];
    unsigned pieces = 1;
    for (uint32_t i = own->first; i + 1 < own->first + own->count; i++)
        pieces += function->instructions[i].kind == COBRA_MIX_CALL;
    return 1.0 / pieces;
}

static void count_runs(reader *self, const cobra_code_map *code, const struct perf_event_attr *attr,
                       const cobra_perf_record *record) {
    uint64_t pairs = record->sample.branch_count - 1, count = 0;
    run *runs = xcalloc(pairs, sizeof *runs);
    double instructions = 0;
    for (uint64_t i = 0; i < pairs; i++)
        count += find_run(self, code, record, i, &runs[count]);
    for (const run *r = runs; r < runs + count; r++)
        for (uint32_t block = r->first; block <= r->last; block++)
            instructions += r->function->blocks[block].count * part_in_run(r->function, block);
    /* The sample stands for a period of taken branches, or else of instructions. */
    uint64_t period = record->sample.cycles ? record->sample.cycles : record->sample.period;
    double weight = (double)period / (counts_branches(attr) ? (double)pairs : instructions);
    for (const run *r = runs; r < runs + count; r++)
        for (uint32_t block = r->first; block <= r->last; block++)
            if (!self->counts_instructions ||
                r->function->blocks[block].count <= LONGEST_SHORT_BLOCK)
                r->function->blocks[block].executions += weight * part_in_run(r->function, block);
    self->runs += count;
    free(runs);
}

static bool visit(void *context, const cobra_code_map *code, const cobra_event *event,
                  const cobra_perf_record *record, cobra_error *error __attribute__((unused))) {
    reader *self = context;
    const struct perf_event_attr *attr = &event->attr;
    if (record->kind != COBRA_PERF_SAMPLE)
        return true;
    if (record->sample.branch_count > 1)
        count_runs(self, code, attr, record);
    place at = counts_instructions(attr) ? locate(self, code, record->sample.ip) : (place){0};
    cobra_machine_block *block = at.function ? &at.function->blocks[at.block] : NULL;
    if (block && block->count > LONGEST_SHORT_BLOCK)
        block->executions += (double)record->sample.period / block->count;
    return true;
}

static bool check_events(reader *self, const cobra_perf_history *history, const char *path,
                         cobra_error *error) {
    bool has_records = false, is_filtered = false, has_other_event = false;
    for (size_t i = 0; i < history->records.count; i++) {
        const cobra_ordered_record *item = &history->records.items[i];
        const struct perf_event_attr *attr = &history->recording.events[item->event].attr;
        if (item->record.kind != COBRA_PERF_SAMPLE)
            continue;
        self->counts_instructions |= counts_instructions(attr);
        if (item->record.sample.branch_count > 1) {
            has_records = true;
            is_filtered |= !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_ANY);
            has_other_event |= !counts_instructions(attr) && !counts_branches(attr);
        }
    }
    if (!has_records || is_filtered)
        return cobra_fail(
            error, "it has no records of all branches; use 'perf record -b -e instructions'");
    if (has_other_event)
        cobra_note("warning: %s: its event counts neither instructions nor taken branches, so "
                   "slow code weighs more, and totals are in that event's units",
                   path);
    return true;
}

bool cobra_mix_by_branches(cobra_mixes *mixes, const char *recording, cobra_error *error) {
    reader self = {0};
    cobra_perf_history history;
    bool ok = cobra_perf_history_read(&history, recording, true, error) &&
              check_events(&self, &history, recording, error) &&
              cobra_replay(&history, (cobra_replay_visitor){examine, visit, &self}, error);
    for (size_t i = 0; i < self.files.count; i++) {
        mapped_file *file = &self.files.items[i];
        if (ok && file->is_sampled && *file->fault.message)
            cobra_note("warning: a binary is left out: %s", file->fault.message);
        cobra_mixes_add(mixes, &file->code, file->path, true);
        cobra_code_close(&file->code);
    }
    ok = ok &&
         (self.runs || cobra_fail(error, "none of its branches is in a function that can be "
                                         "read; keep its binaries in place, with their symbols"));
    free(self.files.items);
    cobra_perf_history_clear(&history);
    return ok || cobra_blame(error, recording);
}
