// Gives a function two copies of its body, with gates at which control may change between them.
#ifndef COBRA_LLVM_PASS_INSTRUMENT_SAMPLED_TWINBODIES_H
#define COBRA_LLVM_PASS_INSTRUMENT_SAMPLED_TWINBODIES_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/Instructions.h"

namespace cobra {

struct LoopEdge {
    llvm::Instruction *Terminator;
    unsigned Successor;
};

// The ways into one block, of which both copies lead to one decision. It lies outside the plain
// loop, which so gains nothing but exits. Branches on poison are for the caller to give a
// condition.
struct Gate {
    llvm::SmallVector<llvm::BranchInst *, 1> Plain; // on poison; true leads to the decision
    llvm::SmallVector<llvm::BranchInst *, 1> Twin;  // jumps to the decision
    llvm::BranchInst *Decision = nullptr;           // on poison; true leads to the twin
};

struct TwinBodies {
    llvm::SmallVector<Gate> Gates;
    llvm::SmallVector<llvm::BasicBlock *> Twin; // the new copy's blocks
};

// Whether both copies would jump to the same labels. They need not if every computed goto takes its
// label from one constant table, which can be copied.
bool sharesLabels(const llvm::Function &F);

// Gates go at the entry, which is the first; at each shared label; and on `BackEdges`, unless so
// many values are live there that compiling would take too long.
TwinBodies makeTwinBodies(llvm::Function &F, llvm::ArrayRef<LoopEdge> BackEdges);

} // namespace cobra

#endif
