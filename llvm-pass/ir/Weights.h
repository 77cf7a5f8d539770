// Tells LLVM how new branches and selects will behave.
#ifndef COBRA_LLVM_PASS_IR_WEIGHTS_H
#define COBRA_LLVM_PASS_IR_WEIGHTS_H

#include "llvm/IR/IRBuilder.h"

namespace cobra {

// Branch weights in proportion to these shares or counts. No way gets a weight of zero.
void setShares(llvm::Instruction &Terminator, llvm::ArrayRef<double> Shares);

// A select that stays one, where a branch would often be mispredicted.
llvm::Value *createChoice(llvm::IRBuilder<> &Builder, llvm::Value *Condition, llvm::Value *IfTrue,
                          llvm::Value *IfFalse);

} // namespace cobra

#endif
