// Threads an interpreter: each handler ends in a jump of its own to the next, and does not pass
// through a shared block. The code generator copies a dispatch block into its predecessors only if
// it is one block, so this takes the range check out of a hot switch.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_DISPATCH_H
#define COBRA_LLVM_PASS_TRANSFORMS_DISPATCH_H

#include "llvm/IR/PassManager.h"

namespace cobra {

// Every other dispatch stays shared, in untrained functions too, since copies take long to compile.
bool threadDispatch(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

} // namespace cobra

#endif
