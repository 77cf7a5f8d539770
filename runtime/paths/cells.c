/* A block's table of cells, with open addressing. Cells are never moved or freed, so a reader or a
 * kill finds it whole at any moment. A key is claimed atomically, against the thread's handlers. */
#include "runtime/core/blocks.h"
#include "runtime/paths/abi.h"

/* Longer searches are rare, as a table is never more than three quarters full. */
#define MOST_PROBES 32

/* Marks the first cell, whose count is that of the cells in use. */
#define USAGE_KEY 1

typedef struct {
    cobra_cell *cells;
    uint32_t bits;
} table;

/* The key's cell, or the free one in which it belongs, or NULL. */
static cobra_cell *find(table self, uint64_t key) {
    uint64_t at = key * COBRA_CELL_MULTIPLIER >> (64 - self.bits);
    for (uint64_t probe = 0; probe < MOST_PROBES; at += ++probe) {
        cobra_cell *cell = &self.cells[at & ((UINT64_C(1) << self.bits) - 1)];
        if (cell != self.cells && (!cell->key || cell->key == key))
            return cell;
    }
    return NULL;
}

static uint64_t free_cells(table self) {
    uint64_t most = UINT64_C(3) << (self.bits - 2), used = self.cells->count;
    return used < most ? most - used : 0;
}

static cobra_cell *find_or_claim(table self, uint64_t prefix, uint64_t key, bool may_claim) {
    for (cobra_cell *cell; (cell = find(self, key));) {
        uint64_t none = 0;
        if (cell->key == key)
            return cell;
        if (!may_claim)
            break;
        if (__atomic_compare_exchange_n(&cell->key, &none, key, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE)) {
            __atomic_store_n(&cell->prefix, prefix, __ATOMIC_RELEASE);
            self.cells->key = USAGE_KEY;
            self.cells->count++;
            return cell;
        }
    }
    return NULL;
}

/* A root may hold as many cells as are still free. So one wild function takes at most half of the
 * table, and a function that starts late still finds room. */
static cobra_cell *claim_for(table self, uint64_t root, uint64_t prefix, uint64_t key) {
    uint64_t room = free_cells(self);
    cobra_cell *held = find_or_claim(self, 0, cobra_cell_name(~root), room);
    if (!held || held->count >= room)
        return NULL;
    held->count++;
    return find_or_claim(self, prefix, key, true);
}

/* A death between claiming a cell and naming its prefix must not spoil it for later runs. */
static void add(cobra_cell *cell, uint64_t prefix, uint64_t amount) {
    __atomic_store_n(&cell->prefix, prefix, __ATOMIC_RELAXED);
    cell->count += amount;
}

uint64_t COBRA_TALLY(cobra_thread_state *state, uint64_t root, uint64_t prefix, uint64_t word,
                     uint32_t bits) {
    if (!prefix)
        return 0;
    table self = {state->cells, bits};
    uint64_t key = prefix + word;
    cobra_cell *cell = find(self, key);
    if (cell && cell->key != key)
        cell = claim_for(self, root, prefix, key);
    if (!cell)
        return 0;
    add(cell, prefix, 1);
    return cobra_cell_name(key);
}

static cobra_thread_block *add_overflow(cobra_thread_block *block) {
    cobra_process *process = cobra_process_get();
    uint64_t signal_mask = cobra_blocks_lock(process);
    if (!block->overflow)
        block->overflow = cobra_block_add(process, block->image);
    block->cannot_overflow = !block->overflow;
    cobra_process_unlock(process, signal_mask);
    return block->overflow;
}

void COBRA_TALLY_NEW_PATH(cobra_thread_state *state, uint64_t root, uint64_t word, uint64_t amount,
                          uint32_t bits) {
    for (cobra_thread_block *block = state->block; block && amount;) {
        table self = {block->cells, bits};
        cobra_cell *cell = find_or_claim(self, root, root + word, free_cells(self));
        if (cell) {
            add(cell, root, amount);
            return;
        }
        block = block->overflow || block->cannot_overflow ? block->overflow : add_overflow(block);
    }
}
