#include "cobra-opt/report/output/text_set.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>

cobra_set_text *cobra_text_set_add(cobra_text_set *set, const char *text) {
    size_t length = strlen(text);
    cobra_set_text *found;
    HASH_FIND(hh, set->first, text, length, found);
    if (found)
        return found;
    cobra_set_text *added = xcalloc(1, sizeof *added + length + 1);
    added->index = HASH_COUNT(set->first);
    memcpy(added->text, text, length + 1);
    HASH_ADD_KEYPTR(hh, set->first, added->text, length, added);
    if (!COBRA_HASH_ADDED(added->hh))
        xmalloc_failed(sizeof *added);
    return added;
}

void cobra_text_set_clear(cobra_text_set *set) {
    COBRA_HASH_RELEASE(set->first, free);
}
