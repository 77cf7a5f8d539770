#ifndef COBRA_LLVM_PASS_LOOPCOUNTERS_H
#define COBRA_LLVM_PASS_LOOPCOUNTERS_H

#include "llvm/IR/PassManager.h"

namespace cobra {

// Moves the probes of simple counted loops to their exits, which leaves those loops fit for the
// vectoriser. Such a loop has one path, makes no call, and touches nothing volatile or atomic, so
// only a fault or a kill can stop it early. Then that one run of the loop goes uncounted.
void countLoopsInRegisters(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

} // namespace cobra

#endif
