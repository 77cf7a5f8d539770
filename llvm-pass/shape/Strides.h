// Strides: variables that a loop does not change, and that set how far an address moves each
// iteration.
#ifndef COBRA_LLVM_PASS_SHAPE_STRIDES_H
#define COBRA_LLVM_PASS_SHAPE_STRIDES_H

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"

namespace cobra {

// The stride of a load or store in `L`, or null. It is known before the loop begins.
llvm::Value *strideOf(const llvm::Instruction &Access, const llvm::Loop &L);

// The strides of the innermost loop that `Block` alone leads into, each with its accesses.
llvm::MapVector<llvm::Value *, llvm::SmallVector<llvm::Instruction *, 2>>
stridesAfter(llvm::BasicBlock &Block, const llvm::LoopInfo &Loops);

} // namespace cobra

#endif
