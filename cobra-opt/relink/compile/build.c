#include "cobra-opt/relink/compile/build.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cobra-opt/relink/compile/package.h"
#include "cobra-opt/relink/host/folders.h"
#include "cobra-opt/report/output/json.h"
#include "support/replace_file.h"
#include "support/words.h"

#define PLAN_FILE "plan.json"
#define SOURCE_FILE "relink.c" /* empty; the plugin fills its module */

/* A loop that is entered this often is over within a turn of a trial. */
#define SHORT_LOOP_NS (2 * COBRA_NS_PER_MS)

static json_object *list_references(const cobra_relink_image *image, const cobra_region *region,
                                    const uint64_t *addresses) {
    json_object *list = json_object_new_array();
    for (uint32_t i = 0; i < region->record->reference_count; i++) {
        json_object *item = cobra_json_object(list, NULL);
        bool is_near = addresses[i] >= image->start && addresses[i] <= image->end;
        cobra_json_count(item, "address", addresses[i]);
        cobra_json_count(item, "kind", region->references[i].kind);
        cobra_json_flag(item, "is_near", is_near);
    }
    return list;
}

static bool plan_region(cobra_loaded_image *loaded, const cobra_region *region, bool counts_work,
                        json_object *list, cobra_error *error) {
    const cobra_relink_image *image = &loaded->image;
    uint64_t header = region->origin + region->record->bitcode;
    char bitcode[64];
    snprintf(bitcode, sizeof bitcode, "%016lx-%lx.bc", image->key, header - image->start);
    if (access(bitcode, R_OK) && !cobra_unpack_bitcode(image, header, bitcode, error))
        return false;
    uint64_t *addresses = cobra_loaded_resolve(loaded, region, error);
    if (!addresses)
        return false;
    json_object *item = cobra_json_object(list, NULL);
    cobra_json_text(item, "name", region->name);
    cobra_json_text(item, "bitcode", bitcode);
    cobra_json_count(item, "ordinal", region->record->ordinal);
    cobra_json_count(item, "entry", region->code.start);
    cobra_json_flag(item, "is_loop", region->record->flags & COBRA_REGION_IS_LOOP);
    cobra_json_flag(item, "counts_work", counts_work);
    cobra_json_add(item, "references", list_references(image, region, addresses));
    free(addresses);
    return true;
}

static bool write_plan(cobra_loaded_image *loaded, const cobra_recipe *recipe, cobra_error *error) {
    json_object *plan = json_object_new_object(), *list = cobra_json_array(plan, "regions");
    cobra_json_text(plan, "imports", COBRA_IMPORTS_FILE);
    cobra_json_count(plan, "short_loop_entries", 1 + recipe->training_ns / SHORT_LOOP_NS);
    bool ok = true;
    for (uint32_t i = 0; ok && i < recipe->selection.count; i++)
        ok = plan_region(loaded, &loaded->image.regions.items[recipe->selection.regions[i]],
                         recipe->counts_work[i], list, error);
    const char *text = json_object_to_json_string_ext(plan, JSON_C_TO_STRING_PLAIN);
    ok = ok && cobra_swap_file(PLAN_FILE, text, strlen(text), error);
    json_object_put(plan);
    return ok;
}

static bool compile(cobra_loaded_image *loaded, const cobra_recipe *recipe, cobra_error *error) {
    cobra_words words = {0};
    cobra_words_split(
        &words, "-O2 -fPIC -fno-plt -fno-semantic-interposition -gline-tables-only -c " SOURCE_FILE
                " -o " COBRA_OBJECT_FILE " -fdebug-compilation-dir=."
                " -Xclang -mllvm -Xclang -cobra-relink=" PLAN_FILE);
    if (recipe->profile) {
        cobra_words_format(&words, "-fcobra-use=%s", recipe->profile);
        cobra_words_split(&words, "-fcobra-partial -fcobra-stale=ignore");
    } else {
        cobra_words_split(&words, "-fcobra-generate -fcobra-counts-only");
    }
    if (recipe->prefetch_distance)
        cobra_words_format(&words, "-fcobra-prefetch-distance=%s", recipe->prefetch_distance);
    if (loaded->image.flags & COBRA_REGION_IS_THREAD_SANITIZED)
        cobra_words_add(&words, "-fsanitize=thread");
    bool ok = cobra_run_compiler(loaded->session, words.items, error);
    cobra_words_free(&words);
    return ok;
}

uint64_t cobra_build_version(cobra_loaded_image *loaded, const cobra_recipe *recipe,
                             cobra_error *error) {
    if (!cobra_enter_folder(loaded->session, error))
        return 0;
    unlink(COBRA_OBJECT_FILE);
    return cobra_swap_file(SOURCE_FILE, "\n", 1, error) && write_plan(loaded, recipe, error) &&
                   compile(loaded, recipe, error)
               ? cobra_package_store(loaded->package_folder, &recipe->selection, error)
               : 0;
}
