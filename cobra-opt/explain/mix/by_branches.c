/* Hybrid basic block profiling. The code between two successive branch records ran straight, which
 * counts its blocks. A sample's own address counts its block too, once divided by the block's
 * length. Skid spoils that for short blocks, so those take the first estimate and long ones the
 * second. */
#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

#include "binary/binary.h"
#include "cobra-opt/cli/command.h"
#include "cobra-opt/explain/mix/mix.h"
#include "cobra-opt/import/perf_file.h"
#include "support/hash_table.h"

#define LONGEST_SHORT_BLOCK 18

/* In blocks. A longer straight run comes of records that do not follow each other. */
#define LONGEST_RUN 1024

/* Mappings of one process that are searched, from the newest. */
#define MOST_MAPPINGS 4096

typedef struct {
    char *path;
    cobra_code code; /* empty if it cannot be read */
    cobra_error fault;
    bool is_opened;
    UT_hash_handle hh;
} binary;

typedef struct mapping {
    uint64_t start, size, offset;
    cobra_build_id build_id;
    binary *file;
    const struct mapping *older;
} mapping;

typedef struct {
    uint32_t pid;
    const mapping *newest;
    UT_hash_handle hh;
} process;

typedef struct {
    cobra_recording recording;
    binary *binaries;
    process *processes;
    cobra_pool pool;
    uint64_t runs;
    bool has_records, counts_instructions, is_filtered, has_other_event;
} reader;

typedef struct {
    cobra_machine_function *function;
    uint32_t block;
    uint64_t offset;
} place;

static process *find_process(const reader *self, uint32_t pid) {
    process *found;
    HASH_FIND(hh, self->processes, &pid, sizeof pid, found);
    return found;
}

static process *ensure_process(reader *self, uint32_t pid, cobra_error *error) {
    process *found = find_process(self, pid);
    if (found || !(found = cobra_pool_array(&self->pool, 1, sizeof *found, error)))
        return found;
    found->pid = pid;
    HASH_ADD(hh, self->processes, pid, sizeof pid, found);
    return COBRA_HASH_ADDED(found->hh) || cobra_out_of_memory(error) ? found : NULL;
}

static binary *ensure_binary(reader *self, const char *path, cobra_error *error) {
    binary *found;
    HASH_FIND_STR(self->binaries, path, found);
    if (found)
        return found;
    if (!(found = cobra_pool_array(&self->pool, 1, sizeof *found, error)) ||
        !(found->path = cobra_pool_string(&self->pool, path, strlen(path), error)))
        return NULL;
    HASH_ADD_KEYPTR(hh, self->binaries, found->path, strlen(path), found);
    return COBRA_HASH_ADDED(found->hh) || cobra_out_of_memory(error) ? found : NULL;
}

static bool note_mapping(reader *self, const cobra_perf_record *record, cobra_error *error) {
    const cobra_mapping *seen = &record->mapping;
    if (!seen->is_code || seen->path[0] != '/' || seen->path[1] == '/')
        return true;
    process *owner = ensure_process(self, record->pid, error);
    binary *file = owner ? ensure_binary(self, seen->path, error) : NULL;
    mapping *added = file ? cobra_pool_array(&self->pool, 1, sizeof *added, error) : NULL;
    if (added) {
        *added =
            (mapping){seen->start, seen->size, seen->offset, seen->build_id, file, owner->newest};
        owner->newest = added;
    }
    return added;
}

static bool is_as_recorded(const reader *self, const mapping *range) {
    const char *path = range->file->path;
    cobra_build_id id =
        range->build_id.size ? range->build_id : cobra_recording_build_id(&self->recording, path);
    cobra_binary *file = cobra_binary_open(path, 0);
    bool agrees = !file || !memcmp(cobra_binary_build_id(file).bytes, id.bytes, id.size);
    cobra_binary_release(file);
    return agrees ||
           cobra_fail(&range->file->fault, "%s was built again after it was recorded", path);
}

static place locate(const reader *self, uint32_t pid, uint64_t address) {
    const process *owner = find_process(self, pid);
    const mapping *range = owner ? owner->newest : NULL;
    for (int left = MOST_MAPPINGS; range && address - range->start >= range->size;)
        range = --left ? range->older : NULL;
    if (!range)
        return (place){0};
    binary *file = range->file;
    if (!file->is_opened && is_as_recorded(self, range))
        cobra_code_open(&file->code, file->path, &file->fault);
    file->is_opened = true;
    uint64_t offset = address - range->start + range->offset;
    cobra_machine_function *function = cobra_code_find(&file->code, offset);
    return (place){function, function ? cobra_block_at(function, offset) : 0, offset};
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
static bool find_run(const reader *self, const cobra_perf_record *record, uint64_t index,
                     run *found) {
    struct perf_branch_entry pair[2];
    memcpy(pair, record->sample.branches + index * sizeof *pair, sizeof pair);
    place from = locate(self, record->pid, pair[1].to),
          to = locate(self, record->pid, pair[0].from);
    if (!from.function || from.function != to.function || from.offset > to.offset ||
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

static void count_runs(reader *self, const struct perf_event_attr *attr,
                       const cobra_perf_record *record) {
    uint64_t pairs = record->sample.branch_count - 1, count = 0;
    run *runs = xcalloc(pairs, sizeof *runs);
    double instructions = 0;
    for (uint64_t i = 0; i < pairs; i++)
        count += find_run(self, record, i, &runs[count]);
    for (const run *r = runs; r < runs + count; r++)
        for (uint32_t block = r->first; block <= r->last; block++)
            instructions += r->function->blocks[block].count * part_in_run(r->function, block);
    /* The sample stands for a period of taken branches, or else of instructions. */
    double weight =
        (double)record->sample.period / (counts_branches(attr) ? (double)pairs : instructions);
    for (const run *r = runs; r < runs + count; r++)
        for (uint32_t block = r->first; block <= r->last; block++)
            if (!self->counts_instructions ||
                r->function->blocks[block].count <= LONGEST_SHORT_BLOCK)
                r->function->blocks[block].executions += weight * part_in_run(r->function, block);
    self->runs += count;
    free(runs);
}

static bool visit_sample(void *context, size_t event, const cobra_perf_record *record,
                         cobra_cursor bytes __attribute__((unused)),
                         cobra_error *error __attribute__((unused))) {
    reader *self = context;
    if (record->kind != COBRA_PERF_SAMPLE || event >= self->recording.event_count)
        return true;
    const struct perf_event_attr *attr = &self->recording.events[event].attr;
    if (record->sample.branch_count > 1)
        count_runs(self, attr, record);
    place at =
        counts_instructions(attr) ? locate(self, record->pid, record->sample.ip) : (place){0};
    cobra_machine_block *block = at.function ? &at.function->blocks[at.block] : NULL;
    if (block && block->count > LONGEST_SHORT_BLOCK)
        block->executions += (double)record->sample.period / block->count;
    return true;
}

/* The file is not in the order of time, so all mappings are read before any sample. */
static bool visit_mapping(void *context, size_t event, const cobra_perf_record *record,
                          cobra_cursor bytes __attribute__((unused)), cobra_error *error) {
    reader *self = context;
    if (record->kind == COBRA_PERF_MAPPING)
        return note_mapping(self, record, error);
    if (record->kind == COBRA_PERF_FORK) {
        const process *parent = find_process(self, record->parent);
        process *child = ensure_process(self, record->pid, error);
        if (child && parent && !child->newest)
            child->newest = parent->newest;
        return child;
    }
    if (record->kind != COBRA_PERF_SAMPLE)
        return true;
    const struct perf_event_attr *attr = &self->recording.events[event].attr;
    bool has_records = record->sample.branch_count > 1;
    self->counts_instructions |= counts_instructions(attr);
    self->has_records |= has_records;
    self->is_filtered |= has_records && !(attr->branch_sample_type & PERF_SAMPLE_BRANCH_ANY);
    self->has_other_event |= has_records && !counts_instructions(attr) && !counts_branches(attr);
    return true;
}

static bool read_twice(reader *self, const char *path, cobra_error *error) {
    if (!cobra_read_perf_file(path, &self->recording, (cobra_record_visitor){visit_mapping, self},
                              error))
        return false;
    if (!self->has_records || self->is_filtered)
        return cobra_fail(
            error, "it has no records of all branches; use 'perf record -b -e instructions'");
    if (self->has_other_event)
        cobra_note("warning: %s: its event counts neither instructions nor taken branches, so "
                   "slow code weighs more, and totals are in that event's units",
                   path);
    cobra_recording again = {0};
    bool ok = cobra_read_perf_file(path, &again, (cobra_record_visitor){visit_sample, self}, error);
    cobra_recording_clear(&again);
    return ok;
}

bool cobra_mix_by_branches(cobra_mixes *mixes, const char *recording, cobra_error *error) {
    reader self = {0};
    bool ok = read_twice(&self, recording, error);
    for (binary *file = self.binaries; file; file = file->hh.next) {
        if (ok && *file->fault.message)
            cobra_note("warning: left out: %s", file->fault.message);
        cobra_mixes_add(mixes, &file->code, file->path, true);
        cobra_code_close(&file->code);
    }
    ok = ok &&
         (self.runs || cobra_fail(error, "none of its branches is in a function that can be "
                                         "read; keep its binaries in place, with their symbols"));
    HASH_CLEAR(hh, self.binaries);
    HASH_CLEAR(hh, self.processes);
    cobra_pool_clear(&self.pool);
    cobra_recording_clear(&self.recording);
    return ok || cobra_blame(error, recording);
}
