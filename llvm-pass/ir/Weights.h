// How large code is and how often it ran, at any point of the pipeline.
#ifndef COBRA_LLVM_PASS_IR_WEIGHTS_H
#define COBRA_LLVM_PASS_IR_WEIGHTS_H

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"

namespace cobra {

// Instructions that do work, so the same with and without debug information.
unsigned codeSize(const llvm::BasicBlock &Block);
unsigned codeSize(const llvm::Function &F);
unsigned codeSize(llvm::ArrayRef<llvm::BasicBlock *> Blocks);

// Calls and branches that the program ran: the measure against which gains are judged.
double allBranchRuns(const llvm::Module &M);

// Zero where training says nothing.
double runsOf(const llvm::BasicBlock &Block, const llvm::BlockFrequencyInfo &Frequencies);
double entriesOf(const llvm::Loop &L, llvm::FunctionAnalysisManager &Analyses);

// Branch weights in proportion to these shares.
void setShares(llvm::Instruction &Terminator, llvm::ArrayRef<double> Shares);

// A select that stays one, where a branch would often be mispredicted.
llvm::Value *createChoice(llvm::IRBuilder<> &Builder, llvm::Value *Condition, llvm::Value *IfTrue,
                          llvm::Value *IfFalse);

} // namespace cobra

#endif
