/* The page's pairs of functions. The script pairs their paths. */
#include "cobra-opt/report/model/comparison.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "cobra-opt/html/parts.h"
#include "cobra-opt/report/model/pairing.h"

typedef const cobra_difference *difference_ref;

static bool ran_in(const cobra_catalog *catalog, const cobra_entry *entry) {
    return entry && entry < catalog->entries + catalog->ran_count;
}

/* A difference names the entry of the second profile, if there is one. */
static size_t place_of(const cobra_catalog catalogs[2], const cobra_entry *entry) {
    uintptr_t offset = (uintptr_t)entry - (uintptr_t)catalogs[0].entries;
    if (offset < catalogs[0].entry_count * sizeof *entry)
        return offset / sizeof *entry;
    return catalogs[0].entry_count + (size_t)(entry - catalogs[1].entries);
}

static json_object *new_pair(const cobra_catalog catalogs[2], cobra_entry_pair pair,
                             difference_ref difference) {
    json_object *item = json_object_new_object();
    json_object *ids = cobra_json_array(item, "ids");
    for (int side = 0; side < 2; side++)
        cobra_json_add(ids, NULL,
                       json_object_new_int64(ran_in(&catalogs[side], pair.sides[side])
                                                 ? pair.sides[side] - catalogs[side].entries
                                                 : -1));
    cobra_json_real(item, "gap", difference ? difference->gap : 0);
    if (difference && difference->remark)
        cobra_json_text(item, "remark", difference->remark);
    return item;
}

json_object *cobra_page_comparison(const cobra_page *page) {
    const cobra_catalog catalogs[2] = {*page->profiles[0].catalog, *page->profiles[1].catalog};
    cobra_comparison comparison = cobra_compare(catalogs);
    difference_ref *differences =
        xcalloc(catalogs[0].entry_count + catalogs[1].entry_count, sizeof(difference_ref));
    for (size_t i = 0; i < comparison.functions.count; i++)
        differences[place_of(catalogs, comparison.functions.items[i].entry)] =
            &comparison.functions.items[i];
    json_object *result = json_object_new_object();
    cobra_json_real(result, "overlap", comparison.overlap);
    json_object *list = cobra_json_array(result, "pairs");
    size_t count;
    cobra_entry_pair *pairs = cobra_pair_entries(catalogs, &count);
    for (size_t i = 0; i < count; i++) {
        const cobra_entry *a = pairs[i].sides[0], *b = pairs[i].sides[1];
        if (ran_in(&catalogs[0], a) || ran_in(&catalogs[1], b))
            cobra_json_add(
                list, NULL,
                new_pair(catalogs, pairs[i], differences[place_of(catalogs, b ? b : a)]));
    }
    free(pairs);
    free(differences);
    cobra_comparison_free(&comparison);
    return result;
}
