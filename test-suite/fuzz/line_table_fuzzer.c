/* Reads any bytes as a .debug_line section, and looks addresses up in the result. */
#include <stdlib.h>

#include "binary/line_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    cobra_line_table table = {0};
    cobra_line_table_read(&table, bytes, size);
    cobra_line_place place;
    for (uint64_t address = 1; address < 1 << 16; address += 1 + address / 64)
        if (cobra_line_table_find(&table, address, &place) &&
            (place.row >= place.row_count || place.rows[place.row].offset > address))
            abort();
    cobra_line_table_clear(&table);
    return 0;
}
