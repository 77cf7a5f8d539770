#ifndef COBRA_LLVM_PASS_INSTRUMENT_EMBEDRUNTIME_H
#define COBRA_LLVM_PASS_INSTRUMENT_EMBEDRUNTIME_H

#include "llvm/IR/Module.h"

namespace cobra {

// The bare plugin has no say in the link, so each object carries the counting core as one hidden
// COMDAT group, of which the linker keeps one an image.
void embedRuntime(llvm::Module &M);

} // namespace cobra

#endif
