// Lets a loop that is running change its code. The loop polls the image's epoch, and after a change
// hands its live values to a continuation: a copy of the rest of the function, from the loop's
// header on. That is a region like any other. It polls too, and then returns the number of the
// continuation to call next, through its slot. So the stack does not grow with the number of swaps.
#ifndef COBRA_LLVM_PASS_RELINK_CONTINUATIONS_H
#define COBRA_LLVM_PASS_RELINK_CONTINUATIONS_H

#include "llvm/IR/PassManager.h"

namespace cobra {

struct Region {
    llvm::Function *F;
    // A continuation adds its iterations here when it changes code.
    llvm::GlobalVariable *Iterations;
};

llvm::SmallVector<Region> makeContinuations(llvm::Function &F,
                                            llvm::FunctionAnalysisManager &Analyses);

} // namespace cobra

#endif
