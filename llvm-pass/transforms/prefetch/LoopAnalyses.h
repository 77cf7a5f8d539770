// The analyses of a function whose loops are in simplified and closed form.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_LOOPANALYSES_H
#define COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_LOOPANALYSES_H

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"

namespace cobra {

struct Surroundings {
    llvm::LoopInfo &Loops;
    llvm::DominatorTree &Tree;
    llvm::ScalarEvolution &Evolution;
    llvm::AAResults &Aliases;
    llvm::BlockFrequencyInfo &Frequencies;

    // How often `Block` runs, for each time that `Unit` does.
    double runsPer(const llvm::BasicBlock *Block, const llvm::BasicBlock *Unit) const {
        auto Runs = [&](const llvm::BasicBlock *Of) {
            return static_cast<double>(Frequencies.getBlockFreq(Of).getFrequency());
        };
        return Runs(Block) / std::max(1.0, Runs(Unit));
    }

    double tripsOf(const llvm::Loop &L) const {
        return runsPer(L.getHeader(), L.getLoopPreheader());
    }
};

} // namespace cobra

#endif
