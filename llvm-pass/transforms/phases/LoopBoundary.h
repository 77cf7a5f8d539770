// All that joins a loop to the rest of its function. Copies of a loop whose boundaries are intact
// can stand in for each other, whatever was done inside them.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PHASES_LOOPBOUNDARY_H
#define COBRA_LLVM_PASS_TRANSFORMS_PHASES_LOOPBOUNDARY_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace cobra {

struct LoopCopy {
    llvm::BasicBlock *Header;
    llvm::SmallVector<llvm::PHINode *> State; // the header's phis, in the general loop's order
    llvm::SmallVector<llvm::BasicBlock *> Blocks;
    bool HasOwnTest = false; // the header does not end as the general loop's does
};

class LoopBoundary {
public:
    // The loop's values must leave it through phis.
    explicit LoopBoundary(const llvm::Loop &L);

    // The same in a copy of the function.
    LoopBoundary in(const llvm::ValueToValueMapTy &Map) const;

    // Null if the loop is gone, or has another boundary now.
    const llvm::Loop *loop(llvm::FunctionAnalysisManager &Analyses) const;

    // Copies this loop beside `Home`'s, whose values it uses and by whose exits it leaves. Its
    // header's phis keep only their ways from within.
    LoopCopy bringTo(const LoopBoundary &Home, llvm::FunctionAnalysisManager &Analyses) const;

private:
    // The header, the values that come in, the exits, and the phis of the header and the exits.
    std::vector<llvm::WeakVH> Parts;
    llvm::WeakVH Test; // the header's terminator
};

} // namespace cobra

#endif
