// Acts on the notes of stalls, once inlining is over and loops have their final form.
#ifndef COBRA_LLVM_PASS_OPTIMISE_MISSES_PREFETCH_H
#define COBRA_LLVM_PASS_OPTIMISE_MISSES_PREFETCH_H

#include "llvm-pass/optimise/misses/Notes.h"

#include "llvm/IR/PassManager.h"

namespace llvm {
class PassBuilder;
}

namespace cobra {

// The passes do nothing in a function without notes, and leave none.
void registerPrefetching(llvm::PassBuilder &Builder);

} // namespace cobra

#endif
