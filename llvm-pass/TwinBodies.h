// Gives a function two copies of its body, with gates at which control may change between them.
#ifndef COBRA_LLVM_PASS_TWINBODIES_H
#define COBRA_LLVM_PASS_TWINBODIES_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/Instructions.h"

namespace cobra {

struct LoopEdge {
    llvm::Instruction *Terminator;
    unsigned Successor;
};

// A branch on poison, for the caller to give a condition. True leads to the twin.
struct Gate {
    llvm::BranchInst *Branch;
    bool IsInTwin;
};

struct TwinBodies {
    llvm::SmallVector<Gate> Gates;
    llvm::SmallVector<llvm::BasicBlock *> Twin; // the new copy's blocks
};

// Gates go at the entry, on `BackEdges`, and at each label whose address is taken: both copies jump
// to the same labels, so it does not matter where their addresses have gone.
TwinBodies makeTwinBodies(llvm::Function &F, llvm::ArrayRef<LoopEdge> BackEdges);

} // namespace cobra

#endif
