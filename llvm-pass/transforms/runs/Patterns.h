// Unrolls a loop along a pattern of paths that it repeats. The header leads into a straight line of
// copies, one round of the pattern long. A trip that strays ends in the old body and goes back to
// the header, so the loop keeps one entry, and falls into step again by itself.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_RUNS_PATTERNS_H
#define COBRA_LLVM_PASS_TRANSFORMS_RUNS_PATTERNS_H

#include "llvm-pass/ir/Cloning.h"
#include "llvm-pass/transforms/runs/CountedRuns.h"

namespace cobra {

struct Pattern {
    std::vector<Way> Steps;                       // of one round, from the header back to it
    std::vector<llvm::SmallVector<double>> Taken; // by step: how often its block goes each way
    size_t Period;
    double Rounds, Share; // in training; and their share of the loop's trips
};

// At most one for each loop. The function must still have the shape that was counted.
std::vector<Pattern> findPatterns(const llvm::Function &F, const CountedRuns &Runs);

void unrollAlong(llvm::ArrayRef<Pattern> Patterns);

} // namespace cobra

#endif
