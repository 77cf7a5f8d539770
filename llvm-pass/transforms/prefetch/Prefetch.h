// Acts on the notes of stalls, once inlining is over and loops have their final form.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_PREFETCH_H
#define COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_PREFETCH_H

#include "llvm-pass/transforms/prefetch/StallNotes.h"

#include "llvm/IR/PassManager.h"

namespace llvm {
class PassBuilder;
}

namespace cobra {

// The passes do nothing in a function without notes, and leave none.
void registerPrefetching(llvm::PassBuilder &Builder);

} // namespace cobra

#endif
