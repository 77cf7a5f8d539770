/* The HTML report: one file that holds its data, script and style. */
#ifndef COBRA_OPT_HTML_PAGE_H
#define COBRA_OPT_HTML_PAGE_H

#include "cobra-opt/report/model/findings.h"

typedef struct {
    const char *path;
    const char
        *remarks_path; /* NULL for the file that `optimize` left beside the profile, if any */
    const cobra_catalog *catalog;
    const cobra_findings *findings; /* of the whole profile */
} cobra_page_profile;

typedef struct {
    size_t profile_count; /* two are compared */
    cobra_page_profile profiles[2];
    size_t most_details; /* functions whose paths and source are kept; zero for the default */
    const struct cobra_explanation *explanation; /* NULL for the verdicts that one profile gives */
} cobra_page;

bool cobra_write_page(const char *output, const cobra_page *page, cobra_error *error);

#endif
