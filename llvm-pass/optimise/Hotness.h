// How much of the whole program's training a block stands for, late in the pipeline too.
#ifndef COBRA_LLVM_PASS_OPTIMISE_HOTNESS_H
#define COBRA_LLVM_PASS_OPTIMISE_HOTNESS_H

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Module.h"

namespace cobra {

// Calls and branches that the program ran: the measure against which gains are judged.
double allBranchRuns(const llvm::Module &M);

// Zero where training says nothing.
double runsOf(const llvm::BasicBlock &Block, const llvm::BlockFrequencyInfo &Frequencies);
double entriesOf(const llvm::Loop &L, llvm::FunctionAnalysisManager &Analyses);

} // namespace cobra

#endif
