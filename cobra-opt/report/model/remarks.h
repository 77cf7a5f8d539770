/* The optimiser's remarks, as clang prints them under -Rpass and -Rpass-missed. */
#ifndef COBRA_OPT_REPORT_MODEL_REMARKS_H
#define COBRA_OPT_REPORT_MODEL_REMARKS_H

#include <stdint.h>

#include "support/error.h"

typedef struct {
    const char *file; /* empty, with line zero, if unknown */
    uint32_t line;
    const char *pass, *text;
    bool was_done;
} cobra_remark;

typedef void cobra_remark_visitor(const cobra_remark *remark, void *context);

/* Where `optimize` keeps the remarks of its build from a profile. The caller frees it. */
char *cobra_remarks_path(const char *profile_path);

/* Takes `line` apart in place, if it is a remark. It may have colours. */
bool cobra_parse_remark(char *line, cobra_remark *remark);

/* Visits each distinct remark of a build's log, and passes over all other lines. */
bool cobra_read_remarks(const char *path, cobra_remark_visitor *visit, void *context,
                        cobra_error *error);

#endif
