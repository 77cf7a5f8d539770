// Replaces a branch that is hard to predict with selects. Both arms then always run, but an arm
// that was not chosen loads from and stores to a slot on the stack, and divides by one. So the
// program touches exactly the memory that it did, and no trap or data race is added.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_SELECTS_IFCONVERSION_H
#define COBRA_LLVM_PASS_TRANSFORMS_SELECTS_IFCONVERSION_H

#include "llvm-pass/transforms/CostModel.h"

#include "llvm/IR/Function.h"

namespace cobra {

bool convertUnpredictableBranches(llvm::Function &F, const CostModel &Model);

} // namespace cobra

#endif
