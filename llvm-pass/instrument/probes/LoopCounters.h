#ifndef COBRA_LLVM_PASS_INSTRUMENT_PROBES_LOOPCOUNTERS_H
#define COBRA_LLVM_PASS_INSTRUMENT_PROBES_LOOPCOUNTERS_H

#include "llvm/IR/PassManager.h"

namespace cobra {

// Metadata on a count whose amount is a number of iterations, and so no select's condition.
constexpr llvm::StringLiteral CountsIterations = "cobra.iterations";

// Moves the probes of simple counted loops to their exits, which leaves those loops fit for the
// vectoriser. Such a loop has one path, makes no call, and touches nothing volatile or atomic, so
// only a fault or a kill can stop it early. With `InStrips`, a long run counts after each strip of
// iterations, so that only the last strip can be lost.
void countLoopsInRegisters(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses,
                           bool InStrips);

} // namespace cobra

#endif
