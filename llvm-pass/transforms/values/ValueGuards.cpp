#include "llvm-pass/transforms/values/ValueGuards.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Thresholds.h"
#include "llvm-pass/ir/Weights.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cobra {

// A longer chain of tests costs what a division does.
constexpr size_t MostGuards = 3;

// Of the executions, those in which the first `Count` values are right, supposing that a
// processor predicts the commonest of each phase.
static double predictedShare(const ValueNote &Note, size_t Count) {
    double Sum = 0;
    for (size_t Phase : seq(Note.Values.front().Figures.size())) {
        double Commonest = 0;
        for (const HotValue &Hot : ArrayRef(Note.Values).take_front(Count))
            Commonest = std::max(Commonest, Hot.Figures[Phase]);
        Sum += Commonest;
    }
    return Sum;
}

bool canGuard(const ValueSite &Site) {
    const auto *Call = dyn_cast<CallInst>(Site.At);
    Type *Result = Site.At->getType();
    bool FitsRegister =
        Result->isVoidTy() ||
        (Result->isIntegerTy() && is_contained({8U, 16U, 32U, 64U}, Result->getIntegerBitWidth()));
    return (Site.Kind == ValueKind::Divisor || Site.Kind == ValueKind::Size) && FitsRegister &&
           !(Call && Call->isMustTailCall());
}

size_t valuesToGuard(const ValueSite &Site) {
    size_t Most = canGuard(Site) ? std::min(Site.Note.Values.size(), MostGuards) : 0;

    double Least = threshold(Site.Kind == ValueKind::Size ? MinSizeShare : MinDivisorShare);
    for (size_t Count = 1; Count <= Most; Count++)
        if (predictedShare(Site.Note, Count) >= Least)
            return Count;
    return 0;
}

// Later passes, those of LTO too, would merge two like operations into one with a phi for operand.
static Value *hide(IRBuilder<> &Builder, Value *Result) {
    auto *Signature = FunctionType::get(Result->getType(), Result->getType(), false);
    CallInst *Same = Builder.CreateCall(InlineAsm::get(Signature, "", "=r,0", false), Result);
    Same->setDoesNotAccessMemory();
    Same->setDoesNotThrow();
    Same->addFnAttr(Attribute::WillReturn);
    return Same;
}

static void guard(const ValueSite &Site, Constant &Held, double Share) {
    Instruction &General = *Site.At;
    IRBuilder<> Builder(&General);
    Instruction *Then, *Else;
    SplitBlockAndInsertIfThenElse(Builder.CreateICmpEQ(Builder.CreateFreeze(Site.Operand), &Held),
                                  &General, &Then, &Else);
    setShares(*Then->getParent()->getSinglePredecessor()->getTerminator(), {Share, 1 - Share});
    BasicBlock *Rest = General.getParent();
    Instruction *Special = General.clone();
    Special->insertBefore(Then);
    Special->replaceUsesOfWith(Site.Operand, &Held);
    Special->setMetadata(LLVMContext::MD_prof, nullptr);
    if (auto *Call = dyn_cast<CallInst>(Special))
        Call->addFnAttr(Attribute::NoMerge);
    General.moveBefore(Else);
    if (General.getType()->isVoidTy())
        return;
    Builder.SetInsertPoint(Rest, Rest->begin());
    PHINode *Result = Builder.CreatePHI(General.getType(), 2);
    General.replaceAllUsesWith(Result);
    Builder.SetInsertPoint(Then);
    Result->addIncoming(hide(Builder, Special), Then->getParent());
    Result->addIncoming(&General, Else->getParent());
}

void guardOperation(const ValueSite &Site, size_t ValueCount) {
    setNote(*Site.At, {});
    double Left = 1;
    for (const HotValue &Hot : ArrayRef(Site.Note.Values).take_front(ValueCount)) {
        // The general operation must not look cold: other inputs may have other values.
        constexpr double SurestGuard = 0.98;
        guard(Site, *Hot.Subject,
              std::min(shareOf(Hot) / std::max(Left, 1 - SurestGuard), SurestGuard));
        Left -= shareOf(Hot);
    }
}

} // namespace cobra
