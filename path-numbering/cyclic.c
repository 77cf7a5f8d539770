#include "path-numbering/cyclic.h"

cobra_cyclic_code cobra_cyclic_code_for(uint32_t path_count) {
    uint64_t radix = path_count > 2 ? path_count : 2;
    return (cobra_cyclic_code){radix, COBRA_CYCLIC_LAST / radix - 1};
}

uint32_t cobra_cyclic_decode(const cobra_cyclic_code *code, uint64_t word, uint32_t *ids) {
    word &= ~COBRA_CYCLIC_LAST;
    uint32_t count = 0;
    for (uint64_t rest = word; rest > 1; rest /= code->radix)
        count++;
    for (uint32_t place = count; place--; word /= code->radix)
        ids[place] = (uint32_t)(word % code->radix);
    return count;
}
