/* Folded stacks, as flamegraph.pl reads them: a function, the calls inlined into it, and a count of
 * executed IR instructions. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cobra-opt/export/formats.h"
#include "cobra-opt/report/line_counts.h"
#include "cobra-opt/report/safe_text.h"
#include "cobra-opt/report/text_set.h"
#include "profile/bytes.h"
#include "profile/saturate.h"

static void put_frame(cobra_buffer *stack, const char *linker_name, char end) {
    char *name = cobra_demangle(linker_name);
    char *text = cobra_printable_text(name, strlen(name), SIZE_MAX);
    for (char *separator = text; (separator = strchr(separator, ';'));)
        *separator = ':';
    cobra_put_bytes(stack, text, strlen(text));
    cobra_put_bytes(stack, &end, 1);
    free(text);
    free(name);
}

static bool add_stack(cobra_text_set *stacks, const cobra_record *record, uint32_t location,
                      uint64_t work, cobra_error *error) {
    cobra_frame frames[COBRA_MOST_FRAMES];
    cobra_buffer stack = {0};
    for (size_t i = cobra_frames_of(record, location, frames); i--;)
        put_frame(&stack, frames[i].name, i ? ';' : '\0');
    if (!stack.failed)
        cobra_accumulate(&cobra_text_set_add(stacks, (const char *)stack.bytes)->count, work);
    free(stack.bytes);
    return !stack.failed || cobra_out_of_memory(error);
}

static bool add_record(cobra_text_set *stacks, const cobra_record *record, cobra_error *error) {
    cobra_flow flow;
    bool ok = cobra_flow_of(&flow, record, error);
    uint64_t *work = cobra_location_work(record->function, flow.blocks);
    for (uint32_t i = 0; ok && i <= record->function->location_count; i++)
        ok = !work[i] || add_stack(stacks, record, i, work[i], error);
    free(work);
    cobra_flow_free(&flow);
    return ok;
}

bool cobra_write_folded(FILE *out, const cobra_export *export, cobra_error *error) {
    const cobra_catalog *catalog = export->catalog;
    cobra_text_set stacks = {0};
    bool ok = true;
    for (size_t i = 0; i < catalog->ran_count; i++)
        for (size_t j = 0; ok && j < catalog->entries[i].variant_count; j++)
            ok = add_record(&stacks, &catalog->entries[i].variants[j].record, error);
    for (const cobra_set_text *stack = stacks.first; stack; stack = stack->hh.next)
        fprintf(out, "%s %" PRIu64 "\n", stack->text, stack->count);
    cobra_text_set_clear(&stacks);
    return ok;
}
