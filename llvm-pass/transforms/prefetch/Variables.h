// State that new code keeps from one iteration to the next. It is written as local variables, and
// put in registers once the graph has stopped changing.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_VARIABLES_H
#define COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_VARIABLES_H

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

namespace cobra {

class Variables {
public:
    explicit Variables(llvm::Function &F) : F(F) {}

    // It is set to `Initial` each time that `Start` has run.
    llvm::AllocaInst *add(llvm::Constant *Initial, llvm::BasicBlock &Start) {
        llvm::IRBuilder<> Builder(&F.getEntryBlock(), F.getEntryBlock().begin());
        All.push_back(Builder.CreateAlloca(Initial->getType()));
        Builder.SetInsertPoint(Start.getTerminator());
        Builder.CreateStore(Initial, All.back());
        return All.back();
    }

    static llvm::Value *read(llvm::IRBuilder<> &Builder, llvm::AllocaInst *Variable) {
        return Builder.CreateLoad(Variable->getAllocatedType(), Variable);
    }

    void promote() {
        llvm::DominatorTree Tree(F);
        llvm::PromoteMemToReg(All, Tree);
    }

private:
    llvm::Function &F;
    llvm::SmallVector<llvm::AllocaInst *> All;
};

} // namespace cobra

#endif
