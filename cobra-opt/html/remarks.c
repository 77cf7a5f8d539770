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
    json_object *item = cobra_json_object(list, NULL);
    cobra_json_text(item, "file", remark->file);
    cobra_json_count(item, "line", remark->line);
    cobra_json_text(item, "pass", remark->pass);
    cobra_json_text(item, "text", remark->text);
    cobra_json_flag(item, "done", remark->was_done);
}

bool cobra_add_page_remarks(json_object *members, const cobra_page_profile *profile,
                            cobra_error *error) {
    const char *given = profile->remarks_path;
    char *path = given ? xstrdup(given) : cobra_remarks_path(profile->path);
    bool ok = true;
    if (given || !access(path, F_OK)) {
        json_object *remarks = cobra_json_object(members, "remarks");
        json_object *list = cobra_json_array(remarks, "list");
        ok = cobra_read_remarks(path, add_remark, list, error);
        cobra_json_text(remarks, "path", path);
        cobra_json_flag(remarks, "is_cut", json_object_array_length(list) == MOST_REMARKS);
    }
    free(path);
    return ok;
}
