/* The forms that a report takes. Write errors are left in the stream. */
#ifndef COBRA_OPT_REPORT_FORMATS_H
#define COBRA_OPT_REPORT_FORMATS_H

#include <stdio.h>

#include "cobra-opt/report/findings.h"

typedef struct {
    const char *profile_path;
    const cobra_catalog *catalog;
    const cobra_entry **chosen; /* hottest first */
    size_t chosen_count;
    size_t most_paths;    /* for each function */
    bool has_whole_paths; /* else the text leaves out the middle of a long one */
    const cobra_findings *findings;
    size_t most_findings; /* phases, and miss sites, in the text */
} cobra_report;

bool cobra_write_text_report(FILE *out, const cobra_report *report, cobra_error *error);
bool cobra_write_json_report(FILE *out, const cobra_report *report, cobra_error *error);

#endif
