#ifndef COBRA_LLVM_PASS_INSERTPROBES_H
#define COBRA_LLVM_PASS_INSERTPROBES_H

#include "llvm-pass/PathPlan.h"

namespace cobra {

// The module's next free counter and value table.
struct NextSlots {
    uint64_t Counter = 0, Table = 0;
};

// Carries out the plan with placeholders, taking slots in the order that profile/unit.h gives.
void insertProbes(const PathPlan &Plan, NextSlots &Next);

} // namespace cobra

#endif
