// -fcobra-adaptive. It acts once inlining and the passes that work across functions are over: then
// every function and variable has its final form, and naming them takes nothing from the optimiser.
#ifndef COBRA_LLVM_PASS_RELINK_REGIONS_H
#define COBRA_LLVM_PASS_RELINK_REGIONS_H

#include "llvm-pass/ir/Options.h"

#include "llvm/IR/PassManager.h"

namespace cobra {

// Gives a slot to each function that can be compiled again, and embeds what that takes.
void makeAdaptive(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses, const Options &Given);

} // namespace cobra

#endif
