/* The page's list of what the optimiser did. */
#include "cobra-opt/report/model/remarks.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <unistd.h>

#include "cobra-opt/html/parts.h"

/* With -Rpass=inline, a large program has hundreds of thousands. */
#define MOST_REMARKS 10000

static void add_remark(const cobra_remark *remark, void *list) {
    if (json_object_array_length(list) == MOST_REMARKS)
        return;
    json_object *item = cobra_push(list, json_object_new_object());
    cobra_set(item, "file", cobra_json_text(remark->file));
    cobra_set_count(item, "line", remark->line);
    cobra_set(item, "pass", cobra_json_text(remark->pass));
    cobra_set(item, "text", cobra_json_text(remark->text));
    cobra_set(item, "done", json_object_new_boolean(remark->was_done));
}

bool cobra_write_page_remarks(FILE *out, const cobra_page_profile *profile, cobra_error *error) {
    const char *given = profile->remarks_path;
    char *path = given ? xstrdup(given) : cobra_remarks_path(profile->path);
    bool ok = true;
    if (given || !access(path, F_OK)) {
        json_object *remarks = json_object_new_object();
        json_object *list = cobra_set(remarks, "list", json_object_new_array());
        ok = cobra_read_remarks(path, add_remark, list, error);
        cobra_set(remarks, "path", cobra_json_text(path));
        cobra_set(remarks, "is_cut",
                  json_object_new_boolean(json_object_array_length(list) == MOST_REMARKS));
        cobra_emit(out, ",\n\"remarks\":", remarks);
    }
    free(path);
    return ok;
}
