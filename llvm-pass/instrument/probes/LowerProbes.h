#ifndef COBRA_LLVM_PASS_INSTRUMENT_PROBES_LOWERPROBES_H
#define COBRA_LLVM_PASS_INSTRUMENT_PROBES_LOWERPROBES_H

#include "llvm-pass/instrument/probes/Lookups.h"

namespace cobra {

// Replaces the function's probes by code and lookups. On x86-64 a count is one `inc` of memory, and
// a value probe is a `dec` and a branch.
void lowerProbes(llvm::Function &F, Reach OfCounters);

// For a counter of the thread's own.
void incrementCounter(llvm::IRBuilder<> &Builder, llvm::Value *Counter);

// What was inferred from the placeholders does not hold for the code that replaces them.
void forgetMemoryEffects(llvm::Function &F);

} // namespace cobra

#endif
