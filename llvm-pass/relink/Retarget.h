#ifndef COBRA_LLVM_PASS_RELINK_RETARGET_H
#define COBRA_LLVM_PASS_RELINK_RETARGET_H

#include "llvm/IR/Function.h"

namespace cobra {

// Lets the function use the processor that the compiler runs on, with the same results and calls.
void retarget(llvm::Function &F);

} // namespace cobra

#endif
