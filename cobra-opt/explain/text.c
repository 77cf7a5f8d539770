#include <stdlib.h>
#include <string.h>

#include "cobra-opt/explain/explanation.h"
#include "cobra-opt/explain/wording.h"
#include "cobra-opt/report/phase_text.h"
#include "cobra-opt/report/print.h"
#include "cobra-opt/report/sources.h"

enum { TEXT_WIDTH = 86, NAME_WIDTH = 24 };

/* Wraps `words` under one another, and frees them. */
static void print_paragraph(FILE *out, const char *title, char *words) {
    for (const char *rest = words; *rest; title = "") {
        size_t length = strlen(rest);
        const char *space = length > TEXT_WIDTH ? memrchr(rest, ' ', TEXT_WIDTH) : NULL;
        length = space ? (size_t)(space - rest) : length;
        fprintf(out, "  %-10s%.*s\n", title, (int)length, rest);
        rest += length + (space != NULL);
    }
    free(words);
}

static cobra_figure cycle_figure(double cycles) {
    static const char *const units[] = {"", " K", " M", " G", " T"};
    size_t unit = 0;
    for (; cycles >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
        cycles /= 1000;
    cobra_figure figure;
    snprintf(figure.text, sizeof figure.text, "%.3g%s", cycles, units[unit]);
    return figure;
}

static void print_costs(FILE *out, const cobra_account *account) {
    double total = cobra_account_total(account);
    fprintf(out, "  %-10s%-*s%8s\n", "Cycles", NAME_WIDTH,
            account->measured ? "all" : "all, estimated", cycle_figure(total).text);
    for (const cobra_cost_node *node = cobra_cost_nodes; node->name; node++) {
        double cycles = cobra_node_cycles(account, node);
        int indent = 2 * (node->depth + 1);
        if (cycles > COBRA_LEAST_SHOWN_COST * total)
            fprintf(out, "%*s%-*s%8s %7s%s\n", 12 + indent, "", NAME_WIDTH - indent, node->name,
                    cycle_figure(cycles).text, cobra_share_figure(cycles, total).text,
                    cobra_node_is_measured(account, node) ? "  measured" : "");
    }
}

static void print_verdict(FILE *out, const cobra_judged *judged) {
    double stake = cobra_verdict_stake(&judged->verdict);
    fputs(cobra_bottleneck_name(&judged->verdict), out);
    if (stake > 0)
        fprintf(out, ", with %s of its time and %s of the program's at stake",
                cobra_share_figure(stake, 1).text,
                cobra_share_figure(stake * judged->share, 1).text);
    fputc('\n', out);
}

static void print_culprit(FILE *out, const cobra_judged *judged, cobra_sources *sources) {
    const cobra_cause *cause = cobra_verdict_cause(&judged->verdict, &judged->account);
    if (!cause || !cause->location)
        return;
    const char *file = cause->unit->strings[cause->location->file];
    char *text = cobra_source_line(sources, file, cause->location->line);
    fprintf(out, "  %-10s", "Line");
    cobra_print_place(out, basename(file), cause->location->line);
    fprintf(out, "%s%s\n", text ? "  " : "", text ? text + strspn(text, " ") : "");
    free(text);
}

static bool has_costs_to_show(const cobra_judged *judged) {
    cobra_doubt doubt = judged->verdict.doubt;
    return doubt != COBRA_DOUBT_NO_SAMPLES && doubt != COBRA_DOUBT_FEW_SAMPLES;
}

static void print_judged(FILE *out, const cobra_judged *judged, const cobra_diagnosis *diagnosis,
                         cobra_sources *sources) {
    fprintf(out, "  %-10s", "Verdict");
    print_verdict(out, judged);
    print_culprit(out, judged, sources);
    print_paragraph(out, "Evidence", cobra_word_evidence(judged));
    print_paragraph(out, "Advice", cobra_word_advice(judged, diagnosis));
    if (has_costs_to_show(judged))
        print_costs(out, &judged->account);
}

/* A part gets words of its own if its verdict is not that of the whole. */
static void print_part(FILE *out, const cobra_judged *part, const cobra_judged *whole,
                       const cobra_diagnosis *diagnosis, cobra_sources *sources) {
    fprintf(out, " (%s): ", cobra_share_figure(part->share, 1).text);
    print_verdict(out, part);
    if (cobra_verdict_stake(&part->verdict) == 0 ||
        !strcmp(cobra_bottleneck_name(&part->verdict), cobra_bottleneck_name(&whole->verdict)))
        return;
    print_culprit(out, part, sources);
    print_paragraph(out, "Advice", cobra_word_advice(part, diagnosis));
}

static void print_function(FILE *out, const cobra_diagnosed *f, const cobra_diagnosis *diagnosis,
                           cobra_sources *sources) {
    fputc('\n', out);
    cobra_print_function(out, f->function->name, f->unit->strings[f->function->file],
                         f->function->line);
    fprintf(out, "  %s of the time\n", cobra_share_figure(f->whole.share, 1).text);
    print_judged(out, &f->whole, diagnosis, sources);
    for (size_t i = 0; i < f->phase_count; i++) {
        if (!has_costs_to_show(&f->phases[i]))
            continue;
        fputs("  In ", out);
        cobra_print_phase_title(out, diagnosis->observations, f->phases[i].phase);
        print_part(out, &f->phases[i], &f->whole, diagnosis, sources);
    }
}

static void print_diagnosis(FILE *out, const cobra_diagnosis *diagnosis) {
    cobra_sources sources = {0};
    fputs("The program", out);
    if (diagnosis->time_ns > 0)
        fprintf(out, "  %s of CPU time, %s of it in instrumented code",
                cobra_time_figure(diagnosis->time_ns).text,
                cobra_share_figure(diagnosis->program.share, 1).text);
    fputc('\n', out);
    print_paragraph(out, "Basis", cobra_word_basis(diagnosis));
    print_judged(out, &diagnosis->program, diagnosis, &sources);
    for (size_t i = 0; i < diagnosis->count; i++)
        print_function(out, &diagnosis->functions[i], diagnosis, &sources);
    cobra_sources_clear(&sources);
}

void cobra_print_explanation(FILE *out, const cobra_explanation *explanation) {
    if (explanation->diagnosis)
        print_diagnosis(out, explanation->diagnosis);
}
