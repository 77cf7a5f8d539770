/* The page's pairs of functions. The script pairs their paths. */
#include "cobra-opt/report/model/comparison.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>

#include "cobra-opt/html/parts.h"

typedef const cobra_difference *difference_ref;

static bool ran_in(const cobra_catalog *catalog, const cobra_entry *entry) {
    return entry && entry < catalog->entries + catalog->ran_count;
}

static void add_pair(json_object *list, const cobra_catalog catalogs[2], cobra_entry_pair pair,
                     difference_ref difference) {
    if (!ran_in(&catalogs[0], pair.sides[0]) && !ran_in(&catalogs[1], pair.sides[1]))
        return;
    json_object *item = cobra_json_object(list, NULL), *ids = cobra_json_array(item, "ids");
    for (int side = 0; side < 2; side++) {
        const cobra_entry *entry = pair.sides[side];
        int64_t id = ran_in(&catalogs[side], entry) ? entry - catalogs[side].entries : -1;
        cobra_json_add(ids, NULL, json_object_new_int64(id));
    }
    cobra_json_real(item, "gap", difference ? difference->gap : 0);
    if (difference && difference->remark)
        cobra_json_text(item, "remark", difference->remark);
}

json_object *cobra_page_comparison(const cobra_page *page) {
    const cobra_catalog catalogs[2] = {*page->profiles[0].catalog, *page->profiles[1].catalog};
    cobra_comparison comparison = cobra_compare(catalogs);
    difference_ref *by_pair = xcalloc(comparison.pair_count, sizeof(difference_ref));
    for (size_t i = 0; i < comparison.functions.count; i++)
        by_pair[comparison.functions.items[i].pair] = &comparison.functions.items[i];
    json_object *result = json_object_new_object(), *list = cobra_json_array(result, "pairs");
    cobra_json_real(result, "overlap", comparison.overlap);
    for (size_t i = 0; i < comparison.pair_count; i++)
        add_pair(list, catalogs, comparison.pairs[i], by_pair[i]);
    free(by_pair);
    cobra_comparison_free(&comparison);
    return result;
}
