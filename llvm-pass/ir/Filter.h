// -fcobra-include and -fcobra-exclude.
#ifndef COBRA_LLVM_PASS_IR_FILTER_H
#define COBRA_LLVM_PASS_IR_FILTER_H

#include "llvm-pass/ir/Options.h"

#include "llvm/IR/Function.h"

namespace cobra {

// A glob is tried on the function's names and its files' names; one with a slash, on every ending
// of those files' paths.
// An exclusion wins over an inclusion.
bool isChosen(const llvm::Function &F, const Options &Given);

} // namespace cobra

#endif
