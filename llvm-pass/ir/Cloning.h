// Clones code. Legality.h says whether that may be done.
//
// What a restrict pointer promises for one pass through some blocks does not hold between two
// passes. So a clone that lands beside its original gets noalias scopes of its own.
#ifndef COBRA_LLVM_PASS_IR_CLONING_H
#define COBRA_LLVM_PASS_IR_CLONING_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace cobra {

// Adds the clones to `Map` and to `Into`. Their operands are not mapped yet.
llvm::SmallVector<llvm::BasicBlock *> cloneBlocks(llvm::ArrayRef<llvm::BasicBlock *> Blocks,
                                                  llvm::ValueToValueMapTy &Map,
                                                  llvm::Function &Into, const llvm::Twine &Suffix);

// Gives the loop an empty preheader, and exits of its own through whose phis all its values leave.
void isolateLoop(llvm::Loop &L, llvm::DominatorTree &Dominators, llvm::LoopInfo &Loops);

// Clones an isolated loop, which then shares its exits. The first block of the result is the
// clone's preheader, and nothing leads there yet.
llvm::SmallVector<llvm::BasicBlock *> cloneLoop(llvm::Loop &L, llvm::ValueToValueMapTy &Map,
                                                llvm::DominatorTree &Dominators,
                                                llvm::LoopInfo &Loops, const llvm::Twine &Suffix);

// A block, and the index of one of its successors.
using Way = std::pair<llvm::BasicBlock *, unsigned>;

inline llvm::BasicBlock *targetOf(Way Edge) {
    return Edge.first->getTerminator()->getSuccessor(Edge.second);
}

// Clones `Region`, and leads `Entry`, which is outside it, to the clone of its target. An edge
// within the region stays among the clones unless `Leaves` holds for it. Returns the clones, by
// original.
llvm::DenseMap<llvm::BasicBlock *, llvm::BasicBlock *>
cloneForEdge(Way Entry, llvm::ArrayRef<llvm::BasicBlock *> Region,
             llvm::function_ref<bool(Way)> Leaves);

// The clone is local to the module, and no label of it may have its address taken.
llvm::Function *cloneFunction(llvm::Function &F, const llvm::Twine &Name);

// Makes the direct calls in `F` go to the clones of their callees.
void redirectCalls(llvm::Function &F,
                   const llvm::DenseMap<llvm::Function *, llvm::Function *> &Clones);

// A clone from which blocks will be cloned back into `F`. Its code keeps the debug scopes and the
// noalias scopes of `F`, so the clone itself must be erased.
llvm::Function *cloneAsScratch(llvm::Function &F, llvm::ValueToValueMapTy &Map,
                               const llvm::Twine &Name);

} // namespace cobra

#endif
