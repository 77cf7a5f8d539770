#ifndef COBRA_LLVM_PASS_LOWERPROBES_H
#define COBRA_LLVM_PASS_LOWERPROBES_H

#include "llvm-pass/RuntimeCalls.h"

namespace cobra {

// Replaces the function's placeholders by code. On x86-64 a count is one `inc` of memory, a value
// probe is a `dec` and a branch, and the function's entry gains a load and a branch.
void lowerProbes(llvm::Function &F, const RuntimeCalls &Runtime);

// The same, for a caller that knows how to find the thread's counters before any instruction.
void lowerProbesWith(llvm::Function &F, const RuntimeCalls &Runtime,
                     llvm::function_ref<llvm::Value *(llvm::Instruction &)> FindCounters);

// Loads the thread's counters, and attaches it first if need be.
llvm::Value *findCounters(llvm::Instruction &Before, const RuntimeCalls &Runtime);

// Lowers a 32-bit field of the thread's state by one, and returns the new value.
llvm::Value *countDown(llvm::IRBuilder<> &Builder, const RuntimeCalls &Runtime, size_t Offset);

// What was inferred from the placeholders does not hold for the code that replaces them.
void forgetMemoryEffects(llvm::Function &F);

} // namespace cobra

#endif
