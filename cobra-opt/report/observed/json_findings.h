/* The keys of the JSON report that come from observations. */
#ifndef COBRA_OPT_REPORT_OBSERVED_JSON_FINDINGS_H
#define COBRA_OPT_REPORT_OBSERVED_JSON_FINDINGS_H

#include <stdio.h>

#include "cobra-opt/report/model/findings.h"

/* Writes each with a comma before it. */
void cobra_write_json_findings(FILE *out, const cobra_findings *findings);

#endif
