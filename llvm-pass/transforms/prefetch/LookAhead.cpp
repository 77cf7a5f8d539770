#include "llvm-pass/transforms/prefetch/LookAhead.h"

#include "llvm-pass/ir/CApi.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/ir/Weights.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/MDBuilder.h"

using namespace llvm;

namespace cobra {

constexpr uint64_t SmallestPage = COBRA_PAGE_BYTES;

// The iterations that follow this one. `AtLatch` is that count as this one ends, if it may change.
static Value *countDown(const Loop &L, Value *Repeats, Value *AtLatch = nullptr) {
    IRBuilder<> Builder(L.getLoopPreheader()->getTerminator());
    // Any distance fits in this, and a count that is cut to it only looks smaller.
    Value *Start = Builder.CreateZExtOrTrunc(Builder.CreateFreeze(Repeats), Builder.getInt64Ty());
    Builder.SetInsertPoint(L.getHeader(), L.getHeader()->begin());
    PHINode *Left = Builder.CreatePHI(Start->getType(), 2, "repeats.left");
    Builder.SetInsertPoint(L.getLoopLatch()->getTerminator());
    Value *Next = Builder.CreateSub(AtLatch ? AtLatch : Left, Builder.getInt64(1));
    for (BasicBlock *Before : predecessors(L.getHeader()))
        Left->addIncoming(L.contains(Before) ? Next : Start, Before);
    return Left;
}

// Negative if the counter is past the limit.
static Value *stepsBetween(Value *Counter, Value *Limit, const EndTest &Test,
                           IRBuilder<> &Builder) {
    auto Widen = [&](Value *V) {
        Type *Wide = Builder.getInt64Ty();
        return V->getType()->isPointerTy()
                   ? Builder.CreatePtrToInt(V, Wide)
                   : Builder.CreateIntCast(V, Wide, !CmpInst::isUnsigned(Test.GoesOn));
    };
    Value *From = Widen(Counter);
    return Builder.CreateSDiv(Builder.CreateFreeze(Builder.CreateSub(Widen(Limit), From)),
                              Builder.getInt64(Test.Step));
}

Value *LookAhead::countDownToLimit(SCEVExpander &Expander, ScalarEvolution &Evolution) {
    // Rows have an element or more on average, so these reach past any distance.
    constexpr unsigned RowsAhead = 64;
    const auto &[Repeats, Test, Outer, RowEnd] = Seen.End;
    const Loop &L = Seen.L;
    Value *Limit = Test->Limit;
    if (Outer) {
        LookAhead Rows(*Outer, RowEnd, Evolution);
        IRBuilder<> Builder(Outer->of(RowEnd).firstPlaceIn(Outer->L));
        Value *Later = Rows.valueOf(RowEnd, RowsAhead, Builder);
        Limit = Later->getType() == Limit->getType()
                    ? Later
                    : Builder.CreateIntCast(Later, Limit->getType(), isa<SExtInst>(Limit));
    } else if (!L.isLoopInvariant(Limit)) {
        IRBuilder<> Builder(L.getLoopLatch()->getTerminator());
        return countDown(L, Builder.getInt64(0),
                         stepsBetween(Test->Counter, Limit, *Test, Builder));
    }
    IRBuilder<> Builder(L.getLoopPreheader()->getTerminator());
    Value *First = Expander.expandCodeFor(Test->Start, nullptr, &*Builder.GetInsertPoint());
    return countDown(L, stepsBetween(First, Limit, *Test, Builder));
}

LookAhead::LookAhead(LookAheadSlice &Seen, ArrayRef<Value *> Addresses, ScalarEvolution &Evolution)
    : Seen(Seen) {
    Instruction *BeforeLoop = Seen.L.getLoopPreheader()->getTerminator();
    SCEVExpander Expander = makeExpander(Evolution, "ahead");
    bool NeedsEnd = false;
    for (Value *Address : Addresses) {
        for (Value *Part : Seen.sliceOf(Address)) {
            const Forecast &Plan = Seen.of(Part);
            NeedsEnd |=
                Plan.How == Forecast::LoadCertain || Plan.How == Forecast::LoadBounded ||
                (Plan.How == Forecast::Compute && mayRaiseFpException(*cast<Instruction>(Part)));
            if (Plan.How == Forecast::Advance)
                Steps[Part] = Expander.expandCodeFor(Plan.Step, nullptr, BeforeLoop);
        }
    }
    if (const SCEV *Repeats = Seen.End.Repeats; NeedsEnd)
        RepeatsLeft = Repeats
                          ? countDown(Seen.L, Expander.expandCodeFor(Repeats, nullptr, BeforeLoop))
                          : countDownToLimit(Expander, Evolution);
}

// Near the end it falls back on this iteration, whose addresses are as far apart as any.
Value *LookAhead::advance(Value *Counter, unsigned Distance, IRBuilder<> &Builder) {
    if (!Distance)
        return Counter;
    Value *Step = Steps.lookup(Counter);
    Value *Trips = Builder.CreateZExtOrTrunc(Builder.getInt64(Distance), Step->getType());
    Value *Offset = Builder.CreateMul(Step, Trips);
    Value *Later = Counter->getType()->isPointerTy()
                       ? Builder.CreateGEP(Builder.getInt8Ty(), Counter, Offset)
                       : Builder.CreateAdd(Counter, Offset);
    if (!RepeatsLeft)
        return Later;
    Value *WillCome = Builder.CreateICmpSGE(RepeatsLeft, Builder.getInt64(Distance));
    return Builder.CreateSelect(WillCome, Later, Counter);
}

// Where the program's division is defined, this is its divisor.
static Value *safeDivisor(Instruction &Division, IRBuilder<> &Builder) {
    Type *Integer = Division.getType();
    Value *Divisor = Builder.CreateFreeze(Division.getOperand(1));
    Value *Traps = Builder.CreateIsNull(Divisor);
    if (Division.getOpcode() == Instruction::SDiv || Division.getOpcode() == Instruction::SRem) {
        Division.setOperand(0, Builder.CreateFreeze(Division.getOperand(0)));
        APInt Least = APInt::getSignedMinValue(Integer->getIntegerBitWidth());
        Value *IsLeast = Builder.CreateICmpEQ(Division.getOperand(0), Builder.getInt(Least));
        Value *Negates = Builder.CreateICmpEQ(Divisor, Constant::getAllOnesValue(Integer));
        Traps = Builder.CreateOr(Traps, Builder.CreateAnd(IsLeast, Negates));
    }
    return Builder.CreateSelect(Traps, ConstantInt::get(Integer, 1), Divisor);
}

static Value *compute(Instruction &Original, ArrayRef<Value *> Inputs, IRBuilder<> &Builder) {
    Instruction *Copy = Original.clone();
    for (auto [Index, Input] : enumerate(Inputs))
        Copy->setOperand(Index, Input);
    dropPoisonGeneratingAnnotations(*Copy);
    dropUBImplyingAttrsAndMetadata(*Copy);
    const auto *Fixed = Copy->isIntDivRem() ? dyn_cast<ConstantInt>(Inputs[1]) : nullptr;
    if (Copy->isIntDivRem() && (!Fixed || Fixed->isZero() || Fixed->isMinusOne()))
        Copy->setOperand(1, safeDivisor(*Copy, Builder));
    return Builder.Insert(Copy);
}

// What a load reads in place of memory that the later iteration will leave alone.
static Constant *standIn(Module &M) {
    constexpr StringLiteral Name = "cobra.stand_in";
    Constant *Zero = ConstantInt::get(Type::getInt64Ty(M.getContext()), 0);
    return M.getOrInsertGlobal(Name, Zero->getType(), [&] {
        return new GlobalVariable(M, Zero->getType(), true, GlobalValue::PrivateLinkage, Zero,
                                  Name);
    });
}

// `Inputs` are the address, and then the guards' values.
static Value *loadCertain(LoadInst &Original, const Conditions &Guards, ArrayRef<Value *> Inputs,
                          IRBuilder<> &Builder) {
    Value *Address = Inputs.front(), *WillRun = nullptr;
    for (auto [Guard, Tested] : zip(Guards, Inputs.drop_front())) {
        Value *Holds = Guard.Outcome ? Tested : Builder.CreateNot(Tested);
        WillRun = WillRun ? Builder.CreateLogicalAnd(WillRun, Holds) : Holds;
    }
    if (WillRun)
        Address = createChoice(Builder, WillRun, Address, standIn(*Original.getModule()));
    return Builder.CreateFreeze(Builder.CreateAlignedLoad(Original.getType(), Address, Align(1)));
}

// The loop may never come to the address. So it is an integer, of which LLVM assumes nothing, and
// the load is volatile.
static Value *loadInPage(LoadInst &Original, Value *Wanted, IRBuilder<> &Builder) {
    const DataLayout &Layout = Original.getModule()->getDataLayout();
    Type *Integer = Layout.getIntPtrType(Wanted->getType());
    Value *Touched = Builder.CreatePtrToInt(Original.getPointerOperand(), Integer);
    Value *First = Builder.CreateFreeze(Builder.CreatePtrToInt(Wanted, Integer));
    uint64_t Size = Layout.getTypeStoreSize(Original.getType());
    // A packed value may lie across two pages.
    Value *Into = Builder.CreateSub(First, Builder.CreateAnd(Touched, -SmallestPage));
    Value *Fits = Builder.CreateICmpULE(Into, ConstantInt::get(Integer, SmallestPage - Size));
    Value *Address =
        Builder.CreateIntToPtr(createChoice(Builder, Fits, First, Touched), Wanted->getType());
    return Builder.CreateFreeze(
        Builder.CreateAlignedLoad(Original.getType(), Address, Align(1), /*isVolatile=*/true));
}

Value *LookAhead::valueOf(Value *V, unsigned Distance, IRBuilder<> &Builder) {
    if (Value *Done = Written.lookup({V, Distance}))
        return Done;
    const Forecast &Plan = Seen.of(V);
    SmallVector<Value *> Inputs;
    for (Value *Input : Plan.Inputs)
        Inputs.push_back(valueOf(Input, Distance, Builder));
    Value *Result = V;
    if (Plan.How == Forecast::Advance)
        Result = advance(V, Distance, Builder);
    else if (Plan.How == Forecast::Follow)
        Result = Inputs.front();
    else if (Plan.How == Forecast::Compute)
        Result = compute(*cast<Instruction>(V), Inputs, Builder);
    else if (Plan.How == Forecast::LoadCertain)
        Result = loadCertain(*cast<LoadInst>(V), Plan.Guards, Inputs, Builder);
    else if (Plan.How == Forecast::LoadBounded && Distance)
        Result = loadInPage(*cast<LoadInst>(V), Inputs.front(), Builder);
    return Written[{V, Distance}] = Result;
}

Value *LookAhead::address(Value *Address, unsigned Distance, IRBuilder<> &Builder) {
    return Builder.CreateFreeze(valueOf(Address, Distance, Builder));
}

} // namespace cobra
