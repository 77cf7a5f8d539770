#include <inttypes.h>

#include "cobra-opt/report/observed/memory.h"
#include "cobra-opt/report/output/print.h"

/* The text has room for every other point of a curve. */
#define POINT_STEP 2

/* Beside the heaviest access, a lighter one is not worth a look. */
#define LEAST_WEIGHT_SHARE 0.01

static cobra_figure size_figure(uint64_t bytes) {
    bool is_large = bytes >= 1 << 20;
    return cobra_format_figure("%.4g %s", (double)bytes / (is_large ? 1 << 20 : 1 << 10),
                               is_large ? "MB" : "KB");
}

static void print_curve(FILE *out, const double *curve) {
    for (int point = 0; point < COBRA_CURVE_POINTS; point += POINT_STEP)
        fprintf(out, "%8s", cobra_share_figure(curve[point], 1).text);
    fputc('\n', out);
}

static void print_place(FILE *out, cobra_memory_place place) {
    if (place.linker_name)
        cobra_print_function(out, place.linker_name, place.file, place.line);
    else
        fputs("unknown code", out);
}

static void print_strides(FILE *out, cobra_top_facts strides) {
    fputs(strides.count ? "  strides in bytes:" : "  no steady stride seen", out);
    for (size_t i = 0; i < strides.count; i++)
        fprintf(out, "%s %" PRId64 " (%s)", i ? "," : "", (int64_t)strides.items[i].detail,
                cobra_share_figure(strides.items[i].share, 1).text);
    fputc('\n', out);
}

static void print_sharing(FILE *out, const cobra_memory_view *view,
                          const cobra_memory_access *access) {
    double shared = access->true_sharing + access->false_sharing;
    if (shared == 0)
        return;
    bool is_false = access->false_sharing > access->true_sharing;
    fprintf(
        out,
        "  %s sharing: %s of these accesses take the cache line from another thread, which uses "
        "%s\n",
        is_false ? "false" : "true",
        cobra_share_figure(shared, shared > access->executions ? shared : access->executions).text,
        is_false ? "other bytes" : "the same bytes");
    cobra_top_facts partners = cobra_memory_top_facts(view, access, COBRA_FACT_PARTNER);
    for (size_t i = 0; i < partners.count; i++) {
        fprintf(out, "%9s  from ", cobra_share_figure(partners.items[i].share, 1).text);
        print_place(out, cobra_place_of_partner(view->records, partners.items[i].detail));
        fputc('\n', out);
    }
    cobra_top_facts pairs = cobra_memory_top_facts(view, access, COBRA_FACT_THREAD_PAIR);
    for (size_t i = 0; i < pairs.count; i++)
        fprintf(out, "%9s  from thread %" PRIu32 " to thread %" PRIu32 "\n",
                cobra_share_figure(pairs.items[i].share, 1).text,
                (uint32_t)(pairs.items[i].detail >> 32), (uint32_t)pairs.items[i].detail);
}

static void print_view(FILE *out, const cobra_memory_view *view) {
    fprintf(out,
            "\nModelled miss ratios for LRU caches of each size. The last-level cache %s %s.\n\n",
            view->model.is_cache_assumed ? "is assumed to hold" : "held",
            size_figure(view->model.cache_bytes).text);
    for (int point = 0; point < COBRA_CURVE_POINTS; point += POINT_STEP)
        fprintf(out, "%8s", size_figure(cobra_curve_bytes(point)).text);
    fputs("\nThe whole program\n", out);
    print_curve(out, view->curve);
    for (size_t i = 0; i < view->count && i < view->most_shown; i++) {
        const cobra_memory_access *access = &view->accesses[i];
        if (access->weight <= LEAST_WEIGHT_SHARE * view->accesses[0].weight)
            break;
        print_place(out, cobra_place_of_access(access->record, access->access));
        fputs(access->record->function->accesses[access->access].writes ? ", a write\n"
                                                                        : ", a read\n",
              out);
        print_curve(out, access->curve);
        print_strides(out, cobra_memory_top_facts(view, access, COBRA_FACT_STRIDE));
        print_sharing(out, view, access);
    }
}

bool cobra_print_memory(FILE *out, const cobra_report *report, cobra_error *error) {
    return cobra_show_memory(out, report, print_view, error);
}
