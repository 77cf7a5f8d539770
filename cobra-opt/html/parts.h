/* The page's data. It is private to the page's script, so it may change freely.
 * A function's id is its place in the catalog of the whole profile. */
#ifndef COBRA_OPT_HTML_PARTS_H
#define COBRA_OPT_HTML_PARTS_H

#include "cobra-opt/html/page.h"
#include "cobra-opt/report/formats.h"
#include "cobra-opt/report/model/sources.h"
#include "cobra-opt/report/output/json.h"
#include "support/tally.h"

/* What the parts of one profile share. */
typedef struct {
    const cobra_page_profile *profile;
    cobra_tally ids;   /* plus one, by the address of an entry's name */
    bool *is_detailed; /* by id */
    cobra_sources sources;
} cobra_html_writer;

bool cobra_write_page_profile(FILE *out, const cobra_page_profile *profile, size_t most_details,
                              cobra_error *error);

/* Writes an object for the whole profile or one phase. It has the paths' counts of the functions
 * that are detailed by now, which its `most_details` hottest join. */
bool cobra_write_page_view(FILE *out, cobra_html_writer *writer, const cobra_report *report,
                           size_t most_details, cobra_error *error);

/* Adds a function's graphs, paths and source text. */
bool cobra_add_page_details(json_object *function, cobra_html_writer *writer,
                            const cobra_entry *entry, cobra_error *error);

/* These add members of a profile, of a view, and of the page. */
void cobra_add_page_phases(json_object *members, const cobra_findings *findings);
bool cobra_add_page_remarks(json_object *members, const cobra_page_profile *profile,
                            cobra_error *error);
bool cobra_add_page_flames(json_object *members, const cobra_report *report, cobra_error *error);
json_object *cobra_page_comparison(const cobra_page *page);

#endif
