// Proves at run time what alias analysis cannot: that the arrays which a loop fills do not cover
// the fields that it reads, as in `job->out[i] = job->in[i] / job->divisor`.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_VALUES_OVERLAP_H
#define COBRA_LLVM_PASS_TRANSFORMS_VALUES_OVERLAP_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemoryLocation.h"

namespace cobra {

// Whether the store steps evenly through an array, so that a test may be able to cover it.
bool walksArray(llvm::StoreInst &Store, const llvm::Loop &L,
                llvm::FunctionAnalysisManager &Analyses);

// Returns a test, made in the preheader, that holds only if no store of the loop reaches `Field`.
// The loop's other fields, such as its bound, are read there too and join the test. So the loop is
// wrong unless the test holds, and must be dropped if the result is null.
llvm::Value *testForNoOverlap(llvm::Loop &L, const llvm::MemoryLocation &Field,
                              llvm::FunctionAnalysisManager &Analyses);

} // namespace cobra

#endif
