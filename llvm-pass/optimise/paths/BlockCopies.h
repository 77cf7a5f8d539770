// Gives one edge a private copy of the blocks that follow it.
#ifndef COBRA_LLVM_PASS_OPTIMISE_PATHS_BLOCKCOPIES_H
#define COBRA_LLVM_PASS_OPTIMISE_PATHS_BLOCKCOPIES_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/IR/BasicBlock.h"

namespace cobra {

// A block, and the index of one of its successors.
using Way = std::pair<llvm::BasicBlock *, unsigned>;

inline llvm::BasicBlock *targetOf(Way Edge) {
    return Edge.first->getTerminator()->getSuccessor(Edge.second);
}

bool canCopy(const llvm::BasicBlock &Block);

// Likewise, whatever its terminator is.
bool canCopyContents(const llvm::BasicBlock &Block);

// In instructions that do work, so it is the same with and without -g.
unsigned sizeOf(const llvm::BasicBlock &Block);

// Copies `Region`, and leads `Entry`, which is outside it, to the copy of its target. An edge
// within the region stays among the copies unless `Leaves` holds for it. Returns the copies, by
// original.
llvm::DenseMap<llvm::BasicBlock *, llvm::BasicBlock *>
copyBlocks(Way Entry, llvm::ArrayRef<llvm::BasicBlock *> Region,
           llvm::function_ref<bool(Way)> Leaves);

} // namespace cobra

#endif
