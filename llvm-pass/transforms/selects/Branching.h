// Turns a select back into a branch where its pattern is regular, and it would make each iteration
// of a loop wait for a load of the last. LLVM does so only for a strong bias.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_SELECTS_BRANCHING_H
#define COBRA_LLVM_PASS_TRANSFORMS_SELECTS_BRANCHING_H

#include "llvm/IR/Function.h"

namespace cobra {

bool branchOnRegularSelects(llvm::Function &F);

} // namespace cobra

#endif
