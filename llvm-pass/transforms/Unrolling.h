// Unrolls by a loop's trip count, where LLVM goes by its size alone.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_UNROLLING_H
#define COBRA_LLVM_PASS_TRANSFORMS_UNROLLING_H

#include "llvm/IR/PassManager.h"

namespace cobra {

// Keeps short loops rolled, and unrolls long, tight ones whose iterations cannot be counted in
// advance.
bool unrollByTripCount(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

} // namespace cobra

#endif
