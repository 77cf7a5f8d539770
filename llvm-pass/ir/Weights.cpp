#include "llvm-pass/ir/Weights.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace cobra {

unsigned codeSize(const BasicBlock &Block) {
    return count_if(Block, [](const Instruction &I) { return !isMarker(I) && !isa<PHINode>(I); });
}

unsigned codeSize(const Function &F) {
    unsigned Size = 0;
    for (const BasicBlock &Block : F)
        Size += codeSize(Block);
    return Size;
}

unsigned codeSize(ArrayRef<BasicBlock *> Blocks) {
    unsigned Size = 0;
    for (const BasicBlock *Block : Blocks)
        Size += codeSize(*Block);
    return Size;
}

void setShares(Instruction &Terminator, ArrayRef<double> Shares) {
    constexpr double Whole = 1 << 20;
    SmallVector<uint32_t> Weights;
    for (double Share : Shares)
        Weights.push_back(1 + uint32_t(std::clamp(Share, 0.0, 1.0) * Whole));
    Terminator.setMetadata(LLVMContext::MD_prof,
                           MDBuilder(Terminator.getContext()).createBranchWeights(Weights));
}

Value *createChoice(IRBuilder<> &Builder, Value *Condition, Value *IfTrue, Value *IfFalse) {
    Value *Choice = Builder.CreateSelect(Condition, IfTrue, IfFalse);
    if (auto *Select = dyn_cast<SelectInst>(Choice))
        Select->setMetadata(LLVMContext::MD_unpredictable,
                            MDBuilder(Builder.getContext()).createUnpredictable());
    return Choice;
}

} // namespace cobra
