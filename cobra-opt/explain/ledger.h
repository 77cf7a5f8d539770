/* Estimates a function's account. Each of its loop nests has the cycles of its clock samples. Each
 * suspect then claims the cycles that it surely takes, and says how many more it could. Claims are
 * met first, and what is left goes to those with room, so that no estimate can exceed the clock. */
#ifndef COBRA_OPT_EXPLAIN_LEDGER_H
#define COBRA_OPT_EXPLAIN_LEDGER_H

#include "analysis/memory_model.h"
#include "analysis/point_costs.h"
#include "cobra-opt/explain/account.h"

/* What holds for all functions of one stretch of a profile. */
typedef struct {
    const cobra_records *records;
    const cobra_facts *facts;
    const cobra_modelled_program *model; /* of the whole profile; NULL if it has none */
    double cycles_per_ns;
    bool has_clock;
    bool has_threads;
    uint64_t cold_count; /* a block that ran no more often does not stay in the instruction cache */
    double code_bytes;   /* of the blocks that do nearly all the work */
} cobra_cost_inputs;

typedef struct {
    double cycles;
    double claims[COBRA_COSTS], rooms[COBRA_COSTS];
    cobra_cause causes[COBRA_COSTS];
} cobra_nest;

typedef struct {
    const cobra_cost_inputs *stretch;
    const cobra_function_costs *costs;
    const cobra_function_costs *whole; /* the same function in the whole profile, or NULL */
    const cobra_function *function;
    cobra_account *account;
    cobra_nest *nests;               /* the code outside all loops, then each outermost loop */
    uint32_t *nest_of;               /* by loop */
    double *loop_entries;            /* by loop */
    double *wrong_from, *wrong_into; /* by block: its branch's mispredictions, and others' */
} cobra_ledger;

/* Fills an empty account. */
void cobra_estimate_account(const cobra_cost_inputs *stretch, const cobra_function_costs *costs,
                            const cobra_function_costs *whole, cobra_account *account);

/* Claims cycles for code in `block`. It could take `room` more. */
void cobra_ledger_claim(cobra_ledger *ledger, uint32_t block, cobra_cost cost, double claim,
                        double room, cobra_cause cause);

/* A cause at a location of the function, which may be COBRA_NO_INDEX. */
cobra_cause cobra_ledger_cause(const cobra_ledger *ledger, cobra_reason reason, uint32_t block,
                               uint32_t location);

/* The next of the records that were taken together as `record`'s function, or NULL. */
const cobra_record *cobra_next_copy(const cobra_record *record);

/* The suspects. Branches come before accesses, which allow for their mispredictions. */
void cobra_claim_for_branches(cobra_ledger *ledger);
void cobra_claim_for_accesses(cobra_ledger *ledger);

/* The cycles of a misprediction: at least the refill, and at most that and a wait for a load. */
#define COBRA_LEAST_PENALTY 14.0
#define COBRA_MOST_PENALTY 32.0

/* A machine instruction of x86-64 or AArch64, with its share of moves and probes. */
#define COBRA_BYTES_AN_OPERATION 5.0

#endif
