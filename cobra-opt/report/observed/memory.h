/* The memory model as people see it: curves, strides and sharing. */
#ifndef COBRA_OPT_REPORT_OBSERVED_MEMORY_H
#define COBRA_OPT_REPORT_OBSERVED_MEMORY_H

#include <stdio.h>

#include "analysis/memory_model.h"
#include "cobra-opt/report/model/report.h"

/* Curves go from 4 KB to 256 MB by doubling. */
enum { COBRA_CURVE_POINTS = 17 };

static inline uint64_t cobra_curve_bytes(int point) {
    return (uint64_t)4096 << point;
}

typedef struct {
    const cobra_record *record;
    uint32_t access;
    double executions, true_sharing, false_sharing;
    double weight; /* misses of a first-level cache */
    double curve[COBRA_CURVE_POINTS];
} cobra_memory_access;

typedef struct {
    const cobra_records *records;
    size_t most_shown; /* accesses, in the text */
    cobra_modelled_program model;
    double curve[COBRA_CURVE_POINTS];
    size_t count;
    cobra_memory_access *accesses; /* those with enough samples, heaviest first */
} cobra_memory_view;

/* The largest few facts of one kind, largest first. */
enum { COBRA_MOST_TOP_FACTS = 4 };
typedef struct {
    size_t count;
    struct {
        uint64_t detail;
        double share;
    } items[COBRA_MOST_TOP_FACTS];
} cobra_top_facts;

/* Calls `show` with the view of the report's memory model, if it has one. */
bool cobra_show_memory(FILE *out, const cobra_report *report,
                       void (*show)(FILE *, const cobra_memory_view *), cobra_error *error);

/* Strides as shares of the executions; partners and thread pairs as shares of the sharing. */
cobra_top_facts cobra_memory_top_facts(const cobra_memory_view *view,
                                       const cobra_memory_access *access, uint32_t kind);

cobra_memory_place cobra_place_of_partner(const cobra_records *records, uint64_t discriminator);

/* Each writes nothing if the profile has no model. */
bool cobra_print_memory(FILE *out, const cobra_report *report, cobra_error *error);
bool cobra_write_json_memory(FILE *out, const cobra_report *report, cobra_error *error);

#endif
