#include "profile/units/unit_kinds.h"

#include <stdlib.h>

#include "path-numbering/selective.h"

void cobra_put_function_kind(cobra_buffer *out, const cobra_function *function) {
    if (function->kind == COBRA_PATHS_ACYCLIC)
        return;
    cobra_buffer content = {0};
    cobra_put_varint(&content, function->kind);
    cobra_put_varint(&content, function->run_length);
    cobra_put_varint(&content, function->listed_count);
    for (uint32_t slot = 0; slot < function->listed_count; slot++) {
        cobra_put_varint(&content, function->listed[slot].length);
        for (uint32_t i = 0; i < function->listed[slot].length; i++)
            cobra_put_varint(&content, function->listed[slot].ids[i]);
    }
    cobra_put_varint(out, COBRA_EXTENSION_KIND);
    cobra_put_varint(out, content.size);
    cobra_put_bytes(out, content.bytes, content.size);
    out->failed |= content.failed;
    free(content.bytes);
}

static bool take_listed(cobra_function *function, cobra_cursor *in, cobra_pool *pool,
                        cobra_error *error) {
    size_t room = cobra_cursor_left(in), steps = 0;
    function->listed_count = (uint32_t)cobra_take_below(in, room + 1);
    cobra_sequence *listed = cobra_pool_array(pool, function->listed_count, sizeof *listed, error);
    uint32_t *ids = cobra_pool_array(pool, room, sizeof *ids, error);
    if (!listed || !ids)
        return false;
    bool is_selected = function->kind == COBRA_PATHS_SELECTED;
    for (uint32_t slot = 0; slot < function->listed_count; slot++) {
        uint32_t length = (uint32_t)cobra_take_below(in, cobra_cursor_left(in));
        cobra_cursor_require(in, is_selected ? length > 0 : length <= 1);
        listed[slot] = (cobra_sequence){length, ids + steps};
        while (length-- && !in->failed)
            ids[steps++] = (uint32_t)cobra_take_below(in, function->path_count);
    }
    cobra_cursor_require(in, !is_selected || steps <= COBRA_MOST_SELECTED_STEPS);
    function->listed = listed;
    return true;
}

bool cobra_take_function_kind(cobra_function *function, cobra_cursor content, cobra_pool *pool,
                              cobra_error *error) {
    function->kind = (cobra_path_kind)cobra_take_below(&content, COBRA_PATHS_TRACE + 1);
    function->run_length = (uint32_t)cobra_take_below(&content, COBRA_LONGEST_RUN + 1);
    if (!take_listed(function, &content, pool, error))
        return false;
    bool is_sound = (function->kind == COBRA_PATHS_RUNS) == (function->run_length > 0) &&
                    (cobra_path_kind_is_listed(function->kind) || !function->listed_count);
    return cobra_cursor_require(&content, is_sound) || cobra_fail(error, "malformed kind of paths");
}
