// Puts the functions of a file that call each other most side by side, with LLVM's cache-directed
// sort. That holds with any linker; lld goes on to do the same across files.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_LAYOUT_H
#define COBRA_LLVM_PASS_TRANSFORMS_LAYOUT_H

#include "llvm/IR/PassManager.h"

namespace cobra {

void layOut(llvm::Module &M, llvm::FunctionAnalysisManager &Analyses);

} // namespace cobra

#endif
