#include "profile/format/tally_coding.h"

bool cobra_put_tally(cobra_buffer *out, const cobra_tally *tally, bool has_minor,
                     cobra_error *error) {
    cobra_pool pool = {0};
    const cobra_tally_row *rows = cobra_tally_rows(tally, &pool, error);
    if (!rows)
        return false;
    size_t count = cobra_tally_size(tally);
    cobra_put_varint(out, count);
    for (size_t i = 0; i < count; i++) {
        cobra_put_varint(out, rows[i].major - (i ? rows[i - 1].major : 0));
        if (has_minor)
            cobra_put_varint(out, rows[i].minor);
        cobra_put_varint(out, rows[i].count);
    }
    cobra_pool_clear(&pool);
    return true;
}

/* Rows rise strictly, so that a small frame cannot stand for endless work on one counter. */
bool cobra_take_tally(cobra_cursor *in, cobra_tally *tally, uint64_t major_count, bool has_minor,
                      uint64_t weight, cobra_error *error) {
    cobra_tally_row row = {0};
    uint64_t row_count = cobra_take_varint(in);
    for (uint64_t i = 0; i < row_count && !in->failed; i++) {
        uint64_t step = cobra_take_below(in, major_count - row.major);
        uint64_t minor = has_minor ? cobra_take_varint(in) : 0;
        cobra_cursor_require(in, !i || step || minor > row.minor);
        row = (cobra_tally_row){row.major + step, minor, cobra_take_varint(in)};
        if (!cobra_tally_add(tally, row, weight, error))
            return false;
    }
    return true;
}
