// The transform `values`. It specialises hot code on the values that ValueNotes.h left on it: whole
// loops where it can, and otherwise single operations.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_VALUES_VALUES_H
#define COBRA_LLVM_PASS_TRANSFORMS_VALUES_VALUES_H

#include "llvm/IR/PassManager.h"

namespace cobra {

bool specialiseOnValues(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

// Runs LLVM's own pass, which guards the sizes of memory operations up to 8 and powers of two.
bool specialiseSmallSizes(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

} // namespace cobra

#endif
