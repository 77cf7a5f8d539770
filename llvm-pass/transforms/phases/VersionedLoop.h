// Joins the versions of a loop into one that runs in stretches, as runtime/versions/abi.h has it.
// A stretch ends at the header, where the phis hold all that the next version needs.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PHASES_VERSIONEDLOOP_H
#define COBRA_LLVM_PASS_TRANSFORMS_PHASES_VERSIONEDLOOP_H

#include "llvm-pass/transforms/phases/LoopBoundary.h"
#include "llvm-pass/transforms/phases/Slot.h"
#include "llvm-pass/transforms/phases/TripCount.h"

namespace cobra {

class VersionedLoop {
public:
    VersionedLoop(const llvm::Loop &General, llvm::FunctionAnalysisManager &Analyses);

    void add(LoopCopy Version, double Share);
    void addSelector();

private:
    struct Version {
        LoopCopy Copy;
        double Share;
        llvm::Value *Done = nullptr; // the iterations begun in this stretch
    };

    bool holds(const llvm::BasicBlock *Block) const { return Owner.count(Block); }
    llvm::Value *buildSelector(const Slot &Own);
    llvm::BasicBlock *limitIterations(Version &Each, llvm::Value *Iterations);
    void endStretchAt(llvm::BasicBlock &Block, const Slot &Own);

    std::vector<Version> Versions; // the general one first
    llvm::DenseMap<const llvm::BasicBlock *, size_t> Owner;
    std::optional<TripCount> Counted;
    llvm::DebugLoc Place;
    double MeanTripCount;
    llvm::BasicBlock *Selector = nullptr, *Pause = nullptr;
    llvm::SmallVector<llvm::PHINode *> AtSelector, AtPause; // the state
};

} // namespace cobra

#endif
