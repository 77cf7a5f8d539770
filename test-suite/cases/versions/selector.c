/* Stands in for a loop that never ends and has three versions. One at a time is far the cheapest,
 * and stays so until the selector has settled on it. */
#include <errno.h>
#include <fenv.h>
#include <stdio.h>
#include <unistd.h>

#include "runtime/versions/abi.h"

enum { VERSIONS = 3, DEARER = 20 };

static _Thread_local cobra_version_slot slot;

static void run_stretch(uint64_t cheapest) {
    int64_t turns = slot.left > 0 ? slot.left : COBRA_BEGIN_STRETCH(&slot, "\"loop\"", VERSIONS, 0);
    for (int64_t i = turns * (slot.version == cheapest ? 1 : DEARER); i; i--)
        __asm__ volatile("");
    if ((slot.left -= turns) <= 0)
        COBRA_END_STRETCH(&slot, turns);
}

int main(void) {
    int free_descriptor = dup(0);
    if (close(free_descriptor) || chdir("/"))
        return 1;
    errno = EDOM;
    for (uint64_t round = 1; round <= VERSIONS; round++)
        while (slot.left <= 0 || slot.version != round % VERSIONS)
            run_stretch(round % VERSIONS);
    return errno != EDOM || fetestexcept(FE_ALL_EXCEPT) || dup(0) != free_descriptor;
}
