#include "llvm-pass/ir/Weights.h"

#include "llvm-pass/ir/Compat.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace cobra {

void setShares(Instruction &Terminator, ArrayRef<double> Shares) {
    double Whole = (1 << 20) / std::max(1.0, *max_element(Shares));
    SmallVector<uint32_t> Weights;
    for (double Share : Shares)
        Weights.push_back(1 + uint32_t(std::max(Share, 0.0) * Whole));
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
