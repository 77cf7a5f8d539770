// -fcobra-generate, in two steps: before inlining, and after it.
#ifndef COBRA_LLVM_PASS_INSTRUMENT_INSTRUMENT_H
#define COBRA_LLVM_PASS_INSTRUMENT_INSTRUMENT_H

#include "llvm-pass/ir/Options.h"

#include "llvm/IR/PassManager.h"
#include "llvm/Passes/OptimizationLevel.h"

namespace cobra {

// Inserts placeholders, and the description of what they count.
void instrument(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses,
                llvm::OptimizationLevel Level, const Options &Given);

// Turns the placeholders into code. Returns whether the module awaited that.
bool finishInstrumenting(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses,
                         const Options &Given);

} // namespace cobra

#endif
