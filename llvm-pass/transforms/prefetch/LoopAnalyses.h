// The analyses of a function whose loops are in simplified and closed form.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_LOOPANALYSES_H
#define COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_LOOPANALYSES_H

#include "llvm-pass/transforms/CostModel.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"

namespace cobra {

struct LoopAnalyses {
    llvm::LoopInfo &Loops;
    llvm::DominatorTree &Tree;
    llvm::ScalarEvolution &Evolution;
    llvm::AAResults &Aliases;
    CostModel &Model;
};

} // namespace cobra

#endif
