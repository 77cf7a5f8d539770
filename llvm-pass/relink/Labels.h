// The addresses of a function's labels mean nothing in another copy of the function.
#ifndef COBRA_LLVM_PASS_RELINK_LABELS_H
#define COBRA_LLVM_PASS_RELINK_LABELS_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/GlobalVariable.h"

namespace cobra {

struct Labels {
    llvm::SetVector<llvm::GlobalVariable *> Tables; // a copy of the function needs its own
    llvm::SetVector<llvm::Value *> Holders;         // of a label, or of a place in a table
};

// Empty if a label may go anywhere but to the function's own jumps.
std::optional<Labels> traceLabels(llvm::Function &F);

} // namespace cobra

#endif
