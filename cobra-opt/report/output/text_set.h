/* Numbers distinct texts in the order in which they come. A zeroed set is empty. */
#ifndef COBRA_OPT_REPORT_OUTPUT_TEXT_SET_H
#define COBRA_OPT_REPORT_OUTPUT_TEXT_SET_H

#include <stdint.h>

#include "support/hash_table.h"

typedef struct {
    uint32_t index;
    uint64_t count; /* for the set's owner; it starts at zero */
    UT_hash_handle hh;
    char text[];
} cobra_set_text;

typedef struct {
    cobra_set_text *first; /* `hh.next` leads to the others, in order */
} cobra_text_set;

/* The set's own copy of the text. */
cobra_set_text *cobra_text_set_add(cobra_text_set *set, const char *text);
void cobra_text_set_clear(cobra_text_set *set);

#endif
