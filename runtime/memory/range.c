/* The probe of a memcpy or memset. It does for each line what an inline probe does. */
#include "runtime/memory/abi.h"

void COBRA_MEMORY_RANGE(const cobra_unit_descriptor *unit, cobra_memory_thread *thread,
                        const cobra_memory_site *site, uintptr_t address, uint64_t size) {
    cobra_memory_site part = *site;
    for (; size; size -= part.size, address += part.size) {
        uint64_t room = COBRA_LINE_BYTES - address % COBRA_LINE_BYTES;
        part.size = (uint16_t)(size < room ? size : room);
        if (--thread->countdown < 0 ||
            COBRA_MEMORY_FILTER[(address >> COBRA_LINE_SHIFT) % COBRA_FILTER_SIZE] > 0)
            COBRA_MEMORY_ACCESS(unit, thread, &part, address);
    }
}
