// What the transforms that make several copies of a loop share.
#ifndef COBRA_LLVM_PASS_OPTIMISE_LOOPCOPIES_H
#define COBRA_LLVM_PASS_OPTIMISE_LOOPCOPIES_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace cobra {

// Instructions that do work, so the same with and without debug information.
unsigned codeSize(const llvm::BasicBlock &Block);
unsigned codeSize(const llvm::Function &F);
unsigned codeSize(llvm::ArrayRef<llvm::BasicBlock *> Blocks);

bool canCopyLoop(const llvm::Loop &L);

// Gives the loop a preheader and exits of its own, through whose phis all of its values
// leave. The loop must be one that can be copied.
void isolateLoop(llvm::Loop &L, llvm::DominatorTree &Dominators, llvm::LoopInfo &Loops);

// Copies an isolated loop and its preheader, which comes first in the result and is not reached
// yet.
llvm::SmallVector<llvm::BasicBlock *> copyLoop(const llvm::Loop &L, llvm::ValueToValueMapTy &Map);

// Branch weights in proportion to these shares.
void setShares(llvm::Instruction &Terminator, llvm::ArrayRef<double> Shares);

} // namespace cobra

#endif
