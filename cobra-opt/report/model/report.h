/* What one report shows. */
#ifndef COBRA_OPT_REPORT_MODEL_REPORT_H
#define COBRA_OPT_REPORT_MODEL_REPORT_H

#include "cobra-opt/report/model/findings.h"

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

#endif
