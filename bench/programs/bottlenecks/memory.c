/* The cure for all of these is data that fits the cache; the code stays the same. */
#include "kernels.h"

enum { BATCH = 1 << 18 };

static size_t count, passes;
static uint32_t *table, *picks;
static float *a, *b, *c;

static size_t elements(size_t large_bytes, size_t each) {
    size_t small = 16384;
    passes = cured ? 1024 : 1;
    return count = (cured ? small : large_bytes) / each;
}

static uint32_t scramble(uint32_t key) {
    key = (key ^ key >> 16) * 0x7feb352d;
    return key ^ key >> 15;
}

typedef struct node {
    struct node *next;
    long value, rest[6];
} node;
static node *nodes;

static void make_list(void) {
    nodes = zeroed(elements(128 * MB, sizeof *nodes) * sizeof *nodes);
    uint32_t *order = random_ring(count, 1);
    for (size_t i = 0; i < count; i++)
        nodes[i].next = &nodes[order[i]];
}

static size_t list_walk(int thread UNUSED) {
    long sum = 0;
    node *at = nodes;
    for (int left = 50000; left; left--, at = at->next)
        sum += at->value;
    nodes = at;
    sink = sum;
    return 50000;
}

static void make_table(void) {
    table = zeroed(elements(256 * MB, sizeof *table) * sizeof *table);
}

static void make_picks(void) {
    make_table();
    picks = random_numbers(16 * BATCH, count);
}

static uint32_t *next_picks(void) {
    static size_t turn;
    return picks + turn++ % 16 * BATCH;
}

static size_t hash_lookup(int thread UNUSED) {
    static uint32_t key;
    size_t found = 0, mask = count - 1;
    for (uint32_t end = key + BATCH; key != end; key++) {
        size_t slot = scramble(key) & mask;
        while (table[slot] && table[slot] != key)
            slot = (slot + 1) & mask;
        found += table[slot] == key;
    }
    sink = found;
    return BATCH;
}

static size_t histogram(int thread UNUSED) {
    const uint32_t *values = next_picks();
    for (size_t i = 0; i < BATCH; i++)
        table[values[i]]++;
    return BATCH;
}

static size_t permute(int thread UNUSED) {
    const uint32_t *places = next_picks();
    for (uint32_t i = 0; i < BATCH; i++)
        table[places[i]] = i;
    return BATCH;
}

static size_t neighbour_sums(int thread UNUSED) {
    const uint32_t *edges = next_picks();
    static uint32_t sums[BATCH / 8];
    for (size_t vertex = 0; vertex < BATCH / 8; vertex++) {
        uint32_t sum = 0;
        for (size_t edge = 8 * vertex; edge < 8 * vertex + 8; edge++)
            sum += table[edges[edge]];
        sums[vertex] = sum;
    }
    sink = sums[sink % 8];
    return BATCH;
}

static size_t bloom_insert(int thread UNUSED) {
    static uint32_t key;
    size_t mask = count - 1;
    for (int i = 0; i < BATCH; i++) {
        uint32_t hash = scramble(key++), step = hash * 0x9e3779b1;
        for (int k = 0; k < 3; k++, hash += step)
            table[hash & mask] |= 1U << (hash >> 27);
    }
    return BATCH;
}

static size_t column_sums(int thread UNUSED) {
    static size_t column;
    size_t width = cured ? 16 : 4100, height = count / width;
    uint32_t sum = 0;
    for (size_t pass = 0; pass < passes; pass++) {
        column = (column + 37) % width;
        for (size_t row = 0; row < height; row++)
            sum += table[row * width + column];
    }
    sink = sum;
    return passes * height;
}

static void make_states(void) {
    table = random_ring(elements(128 * MB, 64), 16);
}

static NOINLINE uint32_t next_state(const uint32_t *states, uint32_t state) {
    return states[16 * (size_t)state];
}

static size_t run_automaton(int thread UNUSED) {
    static uint32_t state;
    for (int i = 0; i < 50000; i++)
        state = next_state(table, state);
    return 50000;
}

static size_t descend_heap(int thread UNUSED) {
    static uint32_t key;
    size_t steps = 0;
    for (int i = 0; i < 10000; i++) {
        uint32_t bits = key = scramble(key + i);
        for (size_t at = 1; at < count; bits >>= 1, steps++)
            at = 2 * at + ((bits ^ table[at]) & 1), key += at;
    }
    return steps;
}

static void make_arrays(void) {
    elements(96 * MB, sizeof *a);
    count /= cured ? 2 : 1;
    a = ones(count), b = ones(count + 80) + 80, c = ones(count + 160) + 160;
}

#define EACH_PASS for (size_t pass = 0; pass < passes; pass++, sink = pass)

static size_t triad(int thread UNUSED) {
    float *restrict to = a, *restrict x = b, *restrict y = c;
    EACH_PASS
    for (size_t i = 0, n = count; i < n; i++)
        to[i] = x[i] + 3 * y[i];
    return passes * count;
}

static size_t smooth(int thread UNUSED) {
    EACH_PASS
    for (size_t i = 1; i + 1 < count; i++)
        a[i] = b[i - 1] + b[i + 1];
    return passes * count;
}

static size_t xor_buffers(int thread UNUSED) {
    EACH_PASS {
        uint64_t *to = (uint64_t *)a;
        for (const uint64_t *from = (uint64_t *)b, *end = from + count / 2; from < end;)
            *to++ ^= *from++;
    }
    return passes * count;
}

static size_t row_totals(int thread UNUSED) {
    static uint32_t totals[1024];
    size_t rows = count / 1024;
    EACH_PASS
    for (size_t row = 0; row < rows; row++) {
        uint32_t total = 0;
        for (size_t column = 0; column < 1024; column++)
            total += table[row * 1024 + column];
        totals[row % 1024] += total;
    }
    sink = totals[sink % 4];
    return passes * count;
}

static void make_records(void) {
    nodes = zeroed(elements(256 * MB, sizeof *nodes) * sizeof *nodes);
}

static size_t sum_field(int thread UNUSED) {
    long sum = 0;
    EACH_PASS
    for (size_t i = 0; i < count; i++)
        sum += nodes[i].value;
    sink = sum;
    return passes * count;
}

static size_t move_particles(int thread UNUSED) {
    EACH_PASS
    for (node *p = nodes, *end = nodes + count; p != end; p++)
        p->rest[0] += p->rest[3];
    return passes * count;
}

static size_t fill_ramp(int thread UNUSED) {
    EACH_PASS
    for (uint32_t i = 0, n = count, *to = table; i < n; i++)
        to[i] = i;
    return passes * count;
}

#define LATENCY(name, prepare) KERNEL(name, "memory-latency", 1, prepare)
#define BANDWIDTH(name, prepare) KERNEL(name, "memory-bandwidth", 1, prepare)

const kernel memory_kernels[] = {
    LATENCY(list_walk, make_list),
    LATENCY(hash_lookup, make_table),
    LATENCY(histogram, make_picks),
    LATENCY(permute, make_picks),
    LATENCY(neighbour_sums, make_picks),
    LATENCY(bloom_insert, make_table),
    LATENCY(column_sums, make_table),
    {"next_state", "memory-latency", 1, make_states, run_automaton},
    LATENCY(descend_heap, make_table),
    BANDWIDTH(triad, make_arrays),
    BANDWIDTH(smooth, make_arrays),
    BANDWIDTH(xor_buffers, make_arrays),
    BANDWIDTH(row_totals, make_table),
    BANDWIDTH(sum_field, make_records),
    BANDWIDTH(move_particles, make_records),
    BANDWIDTH(fill_ramp, make_table),
    {0},
};
