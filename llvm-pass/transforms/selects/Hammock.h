#ifndef COBRA_LLVM_PASS_TRANSFORMS_SELECTS_HAMMOCK_H
#define COBRA_LLVM_PASS_TRANSFORMS_SELECTS_HAMMOCK_H

#include "llvm/IR/Instructions.h"

#include <optional>

namespace cobra {

// A branch whose arms, of one block or none, meet again at once.
struct Hammock {
    llvm::BranchInst *Branch;
    llvm::BasicBlock *Arms[2]; // true, then false; null if that way leads straight to the join
    llvm::BasicBlock *Join;

    bool mayRaiseFpException() const;

    llvm::BasicBlock *source(int Side) const {
        return Arms[Side] ? Arms[Side] : Branch->getParent();
    }
};

// `Branch` has a condition.
std::optional<Hammock> hammockAt(llvm::BranchInst &Branch);

// A select waits for the slower arm in every iteration of a loop, and a branch only for the one it
// takes.
bool selectsWouldSlowLoop(const Hammock &Fork, double MispredictionRate);

} // namespace cobra

#endif
