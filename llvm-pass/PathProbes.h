#ifndef COBRA_LLVM_PASS_PATHPROBES_H
#define COBRA_LLVM_PASS_PATHPROBES_H

#include "llvm-pass/PathPlan.h"

namespace cobra {

// Carries out the plan with placeholders. The entry counter, if any, comes before the paths'.
void insertPathProbes(const PathPlan &Plan, uint64_t FirstCounter);

// Puts a new block on one edge.
llvm::BasicBlock *splitEdge(llvm::Instruction &Terminator, unsigned Index);

} // namespace cobra

#endif
