#ifndef COBRA_LLVM_PASS_TRANSFORMS_SELECTS_DEPENDENCE_H
#define COBRA_LLVM_PASS_TRANSFORMS_SELECTS_DEPENDENCE_H

#include "llvm/IR/Instructions.h"

namespace cobra {

// Whether `Condition` waits for a load whose address `Result` gives, as in a search of a tree.
// A select then stalls each step on the last, where a branch would guess and run ahead.
bool steersLoadFor(const llvm::Instruction &Result, const llvm::Value &Condition);

// The cycles that `Arm` adds to a chain that runs around a loop, from `Result` back to itself.
unsigned carriedCycles(const llvm::PHINode &Result, const llvm::BasicBlock &Arm);

} // namespace cobra

#endif
