#ifndef COBRA_LLVM_PASS_OPTIMISE_SELECTS_DEPENDENCE_H
#define COBRA_LLVM_PASS_OPTIMISE_SELECTS_DEPENDENCE_H

#include "llvm/IR/Instruction.h"

namespace cobra {

// Whether `Condition` waits for a load whose address `Result` gives, as in a search of a tree.
// A select then stalls each step on the last, where a branch would guess and run ahead.
bool steersLoadFor(const llvm::Instruction &Result, const llvm::Value &Condition);

} // namespace cobra

#endif
