#include "llvm-pass/transforms/values/Reciprocals.h"

#include "llvm-pass/ir/CApi.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/ir/LoopValue.h"
#include "llvm-pass/ir/Weights.h"
#include "llvm-pass/transforms/Remarks.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace cobra {

constexpr unsigned AddedSize = 16; // before the loop and in it

namespace {

struct Reciprocal {
    Value *Usable;    // the divisor before the loop, or 1 if a division by that may trap
    Value *Magnitude; // its absolute value
    Value *Scaled;    // (2^64 - 1) / Magnitude
};

// A division, and those of the same operands that it dominates.
struct Division {
    SmallVector<Instruction *, 2> Operations;
    Reciprocal Inverse;
};

} // namespace

static bool isSigned(const Instruction &I) {
    return I.getOpcode() == Instruction::SDiv || I.getOpcode() == Instruction::SRem;
}

static bool isRemainder(const Instruction &I) {
    return I.getOpcode() == Instruction::URem || I.getOpcode() == Instruction::SRem;
}

bool hasVariableDivisor(const Instruction &I) {
    return I.isIntDivRem() && !isa<Constant>(I.getOperand(1)) &&
           (I.getType()->isIntegerTy(32) || I.getType()->isIntegerTy(64));
}

static Value *magnitudeOf(Value *V, bool IsSigned, IRBuilder<> &Builder) {
    return IsSigned ? Builder.CreateBinaryIntrinsic(Intrinsic::abs, V, Builder.getFalse()) : V;
}

static Reciprocal invert(Value *Divisor, bool IsSigned, IRBuilder<> &Builder) {
    Constant *One = ConstantInt::get(Divisor->getType(), 1);
    Value *MayTrap = IsSigned ? Builder.CreateICmpULE(Builder.CreateAdd(Divisor, One), One)
                              : Builder.CreateIsNull(Divisor);
    Value *Usable = Builder.CreateSelect(MayTrap, One, Divisor);
    Value *Magnitude = magnitudeOf(Usable, IsSigned, Builder);
    Value *Wide = Builder.CreateZExt(Magnitude, Builder.getInt64Ty());
    return {Usable, Magnitude,
            Builder.CreateUDiv(Builder.getInt64(UINT64_MAX), Wide, "reciprocal")};
}

static Value *multiplyHigh(Value *A, Value *B, IRBuilder<> &Builder) {
    Type *Double = Builder.getInt128Ty();
    Value *Left = Builder.CreateZExt(A, Double);
    Value *Product = Builder.CreateMul(Left, Builder.CreateZExt(B, Double));
    return Builder.CreateTrunc(Builder.CreateLShr(Product, 64), Builder.getInt64Ty());
}

// Returns the quotient and the remainder. With m = (2^64 - 1) / d, the high half of m * n is the
// quotient or one less; and if n and d have 32 bits, that of m * (n + 1) is just the quotient.
static std::pair<Value *, Value *> divideUnsigned(Value *Dividend, const Reciprocal &Inverse,
                                                  IRBuilder<> &Builder) {
    Type *Integer = Dividend->getType();
    bool IsExact = Integer->isIntegerTy(32);
    Value *Factor = Builder.CreateZExt(Dividend, Builder.getInt64Ty());
    if (IsExact)
        Factor = Builder.CreateAdd(Factor, Builder.getInt64(1));
    Value *Quotient = Builder.CreateTrunc(multiplyHigh(Inverse.Scaled, Factor, Builder), Integer);
    Value *Rest = Builder.CreateSub(Dividend, Builder.CreateMul(Quotient, Inverse.Magnitude));
    if (IsExact)
        return {Quotient, Rest};
    Value *IsShort = Builder.CreateICmpUGE(Rest, Inverse.Magnitude);
    Quotient = Builder.CreateAdd(Quotient, Builder.CreateZExt(IsShort, Integer));
    return {Quotient,
            createChoice(Builder, IsShort, Builder.CreateSub(Rest, Inverse.Magnitude), Rest)};
}

static std::pair<Value *, Value *> divide(Value *Dividend, bool IsSigned, const Reciprocal &Inverse,
                                          IRBuilder<> &Builder) {
    auto [Quotient, Rest] =
        divideUnsigned(magnitudeOf(Dividend, IsSigned, Builder), Inverse, Builder);
    if (!IsSigned)
        return {Quotient, Rest};
    auto WithSignOf = [&](Value *Model, Value *Magnitude) {
        Value *Sign = Builder.CreateAShr(Model, Model->getType()->getIntegerBitWidth() - 1);
        return Builder.CreateSub(Builder.CreateXor(Magnitude, Sign), Sign);
    };
    Quotient = WithSignOf(Builder.CreateXor(Dividend, Inverse.Usable), Quotient);
    return {Quotient, WithSignOf(Dividend, Rest)};
}

static void rewrite(const Division &Found) {
    Instruction &First = *Found.Operations.front();
    IRBuilder<> Builder(&First);
    Value *IsUsable = Builder.CreateICmpEQ(First.getOperand(1), Found.Inverse.Usable);
    Instruction *Fast, *Real;
    SplitBlockAndInsertIfThenElse(IsUsable, &First, &Fast, &Real,
                                  likelyWeights(First.getContext()));
    BasicBlock *Join = First.getParent();
    Builder.SetInsertPoint(Fast);
    auto [Quotient, Rest] =
        divide(Builder.CreateFreeze(First.getOperand(0)), isSigned(First), Found.Inverse, Builder);
    SmallVector<WeakTrackingVH> Results = {Quotient, Rest};
    for (Instruction *Operation : Found.Operations) {
        Builder.SetInsertPoint(Join, Join->begin());
        PHINode *Result = Builder.CreatePHI(Operation->getType(), 2);
        Operation->replaceAllUsesWith(Result);
        Operation->moveBefore(Real);
        Result->addIncoming(isRemainder(*Operation) ? Rest : Quotient, Fast->getParent());
        Result->addIncoming(Operation, Real->getParent());
    }
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(Results);
}

void useReciprocals(CostModel &Model) {
    Function &F = Model.F;
    FunctionAnalysisManager &Analyses = Model.Analyses;
    if (!F.getParent()->getDataLayout().isLegalInteger(64))
        return;
    auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(F);
    auto &Loops = Analyses.getResult<LoopAnalysis>(F);
    SmallVector<std::tuple<Instruction *, Loop *, double>> Hot;
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
        for (Instruction &I : make_filter_range(*Block, hasVariableDivisor))
            if (double Runs = Model.runs(*Block); Model.isHot(Runs) && mayTransform(*Block, Loops))
                if (Loop *L = Model.firstLongLoop(Loops.getLoopFor(Block), Runs))
                    Hot.emplace_back(&I, L, Runs);

    std::vector<Division> Divisions;
    for (auto [I, L, Runs] : Hot) {
        auto Twin = find_if(Divisions, [&, I = I](const Division &Earlier) {
            const Instruction *First = Earlier.Operations.front();
            return isSigned(*First) == isSigned(*I) &&
                   equal(First->operand_values(), I->operand_values()) &&
                   Dominators.dominates(First, I);
        });
        if (Twin != Divisions.end()) {
            Twin->Operations.push_back(I);
            continue;
        }
        std::optional<LoopValue> Divisor = LoopValue::of(*I->getOperand(1), *L, Analyses);
        if (!Divisor || Divisor->isStoredTo() ||
            Model.buy(Runs * (COBRA_DIVIDE_CYCLES - 2 * COBRA_MULTIPLY_CYCLES), AddedSize) ||
            (!L->getLoopPreheader() &&
             !InsertPreheaderForLoop(L, &Dominators, &Loops, nullptr, /*PreserveLCSSA=*/false)))
            continue;
        IRBuilder<> Builder(L->getLoopPreheader()->getTerminator());
        Divisions.push_back({{I}, invert(Divisor->readEarly(Builder), isSigned(*I), Builder)});
        reportDone(Transform::Values, *I,
                   "divides by the divisor's reciprocal, which is computed before the loop");
    }
    for_each(Divisions, rewrite);
    if (!Hot.empty())
        Analyses.invalidate(F, PreservedAnalyses::none());
}

} // namespace cobra
