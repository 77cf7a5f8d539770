// A long loop compares the image's epoch with the one that its function began in.
#ifndef COBRA_LLVM_PASS_RELINK_POLLS_H
#define COBRA_LLVM_PASS_RELINK_POLLS_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PassManager.h"

namespace cobra {

llvm::Value *readEpoch(llvm::IRBuilder<> &Builder);

// The place between two iterations of a loop. It is at the end of one if that can be, so that what
// an iteration reads first can still be read before the loop.
class Poll {
public:
    // The header holds only phis, and has one successor.
    explicit Poll(llvm::BasicBlock &Header);

    // What those phis take in the next iteration.
    llvm::ArrayRef<llvm::Value *> state() const { return State; }

    // The iterations since the loop was entered.
    llvm::Value *countIterations();

    // Returns the empty block for leaving.
    llvm::BasicBlock &leaveUnless(llvm::Value *Epoch);

private:
    llvm::BasicBlock &Header, *Place;
    llvm::SmallVector<llvm::BasicBlock *> Latches;
    llvm::SmallVector<llvm::Value *> State;
};

// In a version: an innermost loop that training entered this often ends soon anyway, and a poll
// would keep it from being vectorised.
void dropPolls(llvm::Function &F, uint64_t FewestEntries, llvm::FunctionAnalysisManager &Analyses);

} // namespace cobra

#endif
