// -fcobra-use: gives the module the metadata that clang's own PGO would, so that all of it runs.
#ifndef COBRA_LLVM_PASS_FEEDBACK_FEEDBACK_H
#define COBRA_LLVM_PASS_FEEDBACK_FEEDBACK_H

#include "llvm-pass/ir/Options.h"

#include "llvm/IR/PassManager.h"
#include "llvm/Passes/OptimizationLevel.h"

namespace cobra {

void annotate(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses, llvm::OptimizationLevel Level,
              const Options &Given);

} // namespace cobra

#endif
