#include "llvm-pass/transforms/phases/TripCount.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"

#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cobra {

constexpr unsigned MostStepBits = 32;

// Zero if it is not the counter plus a constant, or if it may wrap and so break a widening.
static int64_t stepTo(Value &Next, PHINode &Counter, const CastInst *Widening) {
    const APInt *Added;
    if (match(&Next, m_Add(m_Specific(&Counter), m_APInt(Added)))) {
        auto &Add = cast<Instruction>(Next);
        bool IsSigned = Widening && (isa<SExtInst>(Widening) || hasNonNeg(*Widening));
        bool Holds = !Widening || (IsSigned ? Add.hasNoSignedWrap()
                                            : Add.hasNoUnsignedWrap() && Added->isNonNegative());
        return Holds && Added->isSignedIntN(MostStepBits) ? Added->getSExtValue() : 0;
    }
    auto *Address = dyn_cast<GEPOperator>(&Next);
    if (!Address || Address->getPointerOperand() != &Counter)
        return 0;
    const DataLayout &Layout = Counter.getModule()->getDataLayout();
    APInt Offset(Layout.getIndexTypeSizeInBits(Counter.getType()), 0);
    bool IsFixed = Address->accumulateConstantOffset(Layout, Offset);
    return IsFixed && Offset.isSignedIntN(MostStepBits) ? Offset.getSExtValue() : 0;
}

static int64_t stepOf(PHINode &Counter, const Loop &L, const CastInst *Widening) {
    SmallVector<int64_t> Steps;
    for (auto [From, Next] : zip(Counter.blocks(), Counter.incoming_values()))
        if (L.contains(From))
            Steps.push_back(stepTo(*Next, Counter, Widening));
    return all_equal(Steps) ? Steps.front() : 0;
}

std::optional<TripCount> TripCount::of(const Loop &L, FunctionAnalysisManager &Analyses) {
    BasicBlock *Header = L.getHeader();
    auto *Branch = dyn_cast<BranchInst>(Header->getTerminator());
    auto *Test =
        Branch && L.isLoopExiting(Header) ? dyn_cast<ICmpInst>(Branch->getCondition()) : nullptr;
    if (!Test ||
        Header->getModule()->getDataLayout().getTypeSizeInBits(Test->getOperand(0)->getType()) >
            64 ||
        any_of(*Header, [](const Instruction &I) {
            return I.mayHaveSideEffects() || isa<AllocaInst, FreezeInst>(I);
        }))
        return std::nullopt;
    CmpInst::Predicate GoesOn =
        L.contains(Branch->getSuccessor(0)) ? Test->getPredicate() : Test->getInversePredicate();
    for (unsigned Side : {0, 1}) {
        Value *Compared = Test->getOperand(Side);
        auto *Widening = isa<SExtInst, ZExtInst>(Compared) ? cast<CastInst>(Compared) : nullptr;
        auto *Counter = dyn_cast<PHINode>(Widening ? Widening->getOperand(0) : Compared);
        int64_t Step =
            Counter && Counter->getParent() == Header ? stepOf(*Counter, L, Widening) : 0;
        CmpInst::Predicate Seen = Side ? CmpInst::getSwappedPredicate(GoesOn) : GoesOn;
        if (!approaches(Seen, Step))
            continue;
        std::optional<LoopValue> Bound = LoopValue::of(*Test->getOperand(1 - Side), L, Analyses);
        if (Bound && Bound->isKept(nullptr, Analyses))
            return TripCount{Counter, Step, Seen, isa<SExtInst>(Compared), *Bound};
    }
    return std::nullopt;
}

Value *TripCount::surelyLeft(IRBuilder<> &Builder, Value *Now, Value *Limit, Value *Most) const {
    Now = Builder.CreateFreeze(Now);
    if (Now->getType()->isIntegerTy())
        Now = Builder.CreateIntCast(Now, Limit->getType(), IsSignExtended);
    Value *Passes = Builder.CreateICmp(GoesOn, Now, Limit);
    if (Now->getType()->isPointerTy()) {
        Type *Address =
            Builder.GetInsertBlock()->getModule()->getDataLayout().getIntPtrType(Now->getType());
        Now = Builder.CreatePtrToInt(Now, Address);
        Limit = Builder.CreatePtrToInt(Limit, Address);
    }
    Value *Gap = Step > 0 ? Builder.CreateSub(Limit, Now) : Builder.CreateSub(Now, Limit);
    Value *One = Builder.getInt64(1);
    Gap = Builder.CreateZExt(Gap, Builder.getInt64Ty());
    if (!CmpInst::isTrueWhenEqual(GoesOn))
        Gap = Builder.CreateSub(Gap, One);
    // The iterations after the first are bounded before it is added, since the sum might wrap.
    Value *Later = Builder.CreateBinaryIntrinsic(
        Intrinsic::umin, Builder.CreateUDiv(Gap, Builder.getInt64(std::abs(Step))),
        Builder.CreateSub(Most, One));
    return Builder.CreateSelect(Passes, Builder.CreateAdd(Later, One), Builder.getInt64(0));
}

} // namespace cobra
