// -fcobra-sampled: each function gets a plain version and a counting one. A countdown, polled at
// entries and on back edges, sends one poll in COBRA_SAMPLING_PERIOD into the counting version.
// Whatever starts at such a poll is counted, so every path has the same chance.
#ifndef COBRA_LLVM_PASS_INSTRUMENT_SAMPLED_SAMPLED_H
#define COBRA_LLVM_PASS_INSTRUMENT_SAMPLED_SAMPLED_H

#include "llvm/IR/PassManager.h"

namespace cobra {

// Leaves no placeholder.
void lowerSampled(llvm::Module &M, llvm::FunctionAnalysisManager &Analyses);

} // namespace cobra

#endif
