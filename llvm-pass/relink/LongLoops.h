// Guesses which loops may run for minutes. Each costs a poll and a copy, so most are left out.
#ifndef COBRA_LLVM_PASS_RELINK_LONGLOOPS_H
#define COBRA_LLVM_PASS_RELINK_LONGLOOPS_H

#include "llvm/IR/PassManager.h"

namespace cobra {

struct LongLoop {
    llvm::BasicBlock *Header;
    llvm::BasicBlock *Parent; // the header of the loop around it, which is long too; or null
    bool IsInnermost;
};

// Those that control can leave for another function. Outer loops come first, and among those of one
// depth, one that can be reached from another comes before it.
llvm::SmallVector<LongLoop> findLongLoops(llvm::Function &F,
                                          llvm::FunctionAnalysisManager &Analyses);

} // namespace cobra

#endif
