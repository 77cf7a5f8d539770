/* A trace's size, beside what other codes would make of the same events. */
#include <zstd.h>

#include "cobra-opt/report/output/print.h"
#include "cobra-opt/trace/answers.h"

typedef struct {
    cobra_event_table *event_table;
    ZSTD_CCtx *packer;
    uint64_t raw, packed;
    double pap_bits;
} measurer;

static bool pack(measurer *self, ZSTD_inBuffer in, ZSTD_EndDirective how, cobra_error *error) {
    for (size_t left = 1; how == ZSTD_e_end ? left : in.pos < in.size;) {
        char discarded[1 << 14];
        ZSTD_outBuffer out = {discarded, sizeof discarded, 0};
        left = ZSTD_compressStream2(self->packer, &out, &in, how);
        if (ZSTD_isError(left))
            return cobra_fail(error, "zstd: %s", ZSTD_getErrorName(left));
        self->packed += out.pos;
    }
    return true;
}

static bool measure(void *context, const uint32_t *events, size_t count, cobra_error *error) {
    measurer *self = context;
    for (size_t i = 0; i < count; i++) {
        cobra_event_info *info;
        if (!cobra_look_up_event(self->event_table, events[i] >> COBRA_EVENT_MARK_BITS, &info,
                                 error))
            return false;
        if (info && events[i] % (1 << COBRA_EVENT_MARK_BITS) != COBRA_EVENT_RESUMES)
            self->pap_bits += info->pap_bits;
    }
    self->raw += count * sizeof *events;
    return pack(self, (ZSTD_inBuffer){events, count * sizeof *events, 0}, ZSTD_e_continue, error);
}

bool cobra_print_trace_sizes(FILE *out, cobra_traces *traces, cobra_thread_range threads,
                             cobra_error *error) {
    measurer self = {.event_table = &traces->event_table, .packer = ZSTD_createCCtx()};
    bool ok = self.packer || cobra_out_of_memory(error);
    uint64_t coded = 0, files = 0;
    for (cobra_traced_thread *thread = threads.first; ok && thread < threads.end; thread++) {
        ok = cobra_traces_read(traces, thread, measure, &self, error) &&
             pack(&self, (ZSTD_inBuffer){0}, ZSTD_e_end, error);
        coded += thread->extent.bytes;
        files += thread->file_size;
    }
    ZSTD_freeCCtx(self.packer);
    if (ok)
        fprintf(out,
                "%17s bytes of trace, in files of %s\n%17s bytes of raw ids, four for each\n"
                "%17s bytes of raw ids after zstd at its default level\n"
                "%17s bytes of PAP's encoding, as a lower bound\n",
                cobra_count_figure(coded).text, cobra_count_figure(files).text,
                cobra_count_figure(self.raw).text, cobra_count_figure(self.packed).text,
                cobra_count_figure((uint64_t)(self.pap_bits / 8)).text);
    return ok;
}
