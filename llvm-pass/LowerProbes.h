#ifndef COBRA_LLVM_PASS_LOWERPROBES_H
#define COBRA_LLVM_PASS_LOWERPROBES_H

#include "llvm-pass/RuntimeCalls.h"

namespace cobra {

// Replaces the function's placeholders by code. On x86-64 a count is one `inc` of memory, a value
// probe is a `dec` and a branch, and the function's entry gains a load and a branch.
void lowerProbes(llvm::Function &F, const RuntimeCalls &Runtime);

} // namespace cobra

#endif
