/* Stands in for the sampler of -fcobra-memory. It has the probes report every access, feeds them to
 * exact LRU caches of 4 KB to 256 MB, and at exit writes their miss ratios to exact-lru.json.
 * Compile it without COBRA, and link it before the runtime. For programs with one thread.
 *
 * The caches share one list of lines, latest first, in which each knows its last line. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/memory/abi.h"

enum { SIZES = 17, SMALLEST_LINES = 4096 / COBRA_LINE_BYTES, TABLE_BITS = 22 };

typedef struct {
    uintptr_t line;
    uint32_t newer, older; /* node 0 closes the ring */
    int level;             /* the smallest cache that holds it */
} node;

static node nodes[1 << TABLE_BITS];
static uint32_t last_of[SIZES]; /* zero until the cache is full */
static uint64_t line_count, accesses, misses[SIZES];

static int8_t everything[COBRA_FILTER_SIZE];
const int8_t *COBRA_MEMORY_FILTER = everything;

static uint32_t find(uintptr_t line) {
    uint32_t at = (uint32_t)(line % (1 << TABLE_BITS));
    while (!at || (nodes[at].line && nodes[at].line != line))
        at = (at + 0x9e3779b1U) % (1 << TABLE_BITS);
    return at;
}

static void unlink_node(uint32_t at) {
    if (last_of[nodes[at].level] == at)
        last_of[nodes[at].level] = nodes[at].newer;
    nodes[nodes[at].newer].older = nodes[at].older;
    nodes[nodes[at].older].newer = nodes[at].newer;
}

static void use(uintptr_t line) {
    accesses++;
    uint32_t at = find(line);
    if (at == nodes[0].older)
        return;
    int level = nodes[at].line ? nodes[at].level : SIZES;
    if (nodes[at].line)
        unlink_node(at);
    else if (++line_count > (1 << TABLE_BITS) / 2)
        abort(); /* the trace is too large for the table */
    nodes[at] = (node){line, 0, nodes[0].older, 0};
    nodes[nodes[0].older].newer = at;
    nodes[0].older = at;
    for (int size = 0; size < level; size++) {
        misses[size]++;
        if (last_of[size]) {
            nodes[last_of[size]].level++;
            last_of[size] = nodes[last_of[size]].newer;
        } else if (line_count == (uint64_t)SMALLEST_LINES << size) {
            last_of[size] = nodes[0].newer;
        }
    }
}

static void write_ratios(void) {
    FILE *out = fopen("exact-lru.json", "w");
    if (!out)
        abort();
    for (int size = 0; size < SIZES; size++)
        fprintf(out, "%c%f", size ? ',' : '[', (double)misses[size] / (double)accesses);
    fputs("]\n", out);
    fclose(out);
}

void COBRA_MEMORY_START(void) {
    if (!everything[0])
        atexit(write_ratios);
    memset(everything, 1, sizeof everything);
}

void COBRA_MEMORY_ACCESS(const cobra_unit_descriptor *unit, cobra_memory_thread *thread,
                         const cobra_memory_site *site, uintptr_t address) {
    (void)unit, (void)thread, (void)site;
    use(address >> COBRA_LINE_SHIFT);
}
