#include "llvm-pass/optimise/misses/Gate.h"

#include "llvm-pass/Compat.h"
#include "llvm-pass/Instructions.h"
#include "llvm-pass/optimise/misses/LookAhead.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cobra {

// A table of this size stays in a second-level cache, whose hits the processor hides by itself.
constexpr uint64_t NearBytes = 1 << 20;

// One signed counter falls at each iteration, and the gate is open while it is negative. A distant
// address sets it a little above the least integer. So after a run of near ones it wraps round to
// the greatest, and the gate stays shut until it has come down to zero.
void insertGate(Instruction &Before, function_ref<Value *(IRBuilder<> &)> Prefetch,
                Variables &State) {
    // In iterations. Where one access in twenty is distant, a run this long is still rare.
    constexpr uint32_t Patience = 128;
    // The gate is then open for a sixty-fourth of the time, and soon sees that a table has grown.
    constexpr uint32_t Rest = 64 * Patience;
    constexpr uint32_t Least = uint32_t{1} << 31, Tick = Least / Rest;
    constexpr uint32_t WideAwake = Least + Patience * Tick;

    IRBuilder<> Builder(&Before);
    BasicBlock &Entry = Before.getFunction()->getEntryBlock();
    AllocaInst *Counter = State.add(Builder.getInt32(WideAwake), Entry);
    AllocaInst *Previous = State.add(Builder.getInt64(0), Entry);
    Value *Count = Builder.CreateSub(State.read(Builder, Counter), Builder.getInt32(Tick), "gate");
    Builder.CreateStore(Count, Counter);
    // Training saw it open, but it is when it is shut that a jump would be felt.
    MDNode *Weights = MDBuilder(Builder.getContext()).createBranchWeights(1, 2);
    Builder.SetInsertPoint(
        SplitBlockAndInsertIfThen(Builder.CreateIsNeg(Count), &Before, false, Weights));

    Value *Prefetched = Prefetch(Builder);
    Value *Address = Builder.CreatePtrToInt(Prefetched, Builder.getInt64Ty());
    Value *Jump = Builder.CreateSub(Address, State.read(Builder, Previous));
    Value *IsNear = Builder.CreateICmpULT(Builder.CreateAdd(Jump, Builder.getInt64(NearBytes)),
                                          Builder.getInt64(2 * NearBytes));
    // The mask matters only when the gate has just opened, and leaves it one run of patience.
    Value *Drowsier = Builder.CreateAnd(Count, WideAwake - 1);
    Builder.CreateStore(createChoice(Builder, IsNear, Drowsier, Builder.getInt32(WideAwake)),
                        Counter);
    Builder.CreateStore(Address, Previous);
}

bool PlainCopy::canBeMadeOf(const Loop &L) {
    // In a larger loop a gate is not felt, and a copy would be.
    constexpr size_t MostInstructions = 200;
    if (!L.isLoopSimplifyForm() || !L.isSafeToClone())
        return false;
    const Instruction *Back = L.getLoopLatch()->getTerminator();
    size_t Size = 0;
    for (const BasicBlock *Block : L.blocks()) {
        if (Block->hasAddressTaken() || hasFixedTargets(*Block->getTerminator()) ||
            any_of(*Block, [](auto &I) { return isReentryPoint(I) || I.getType()->isTokenTy(); }))
            return false;
        Size += Block->size() - count_if(*Block, isMarker);
    }
    return Size <= MostInstructions && isa<BranchInst>(Back) &&
           count(successors(Back), L.getHeader()) == 1;
}

// Its header's phis still name the original's preheader.
static BasicBlock *copyLoop(Loop &L, const char *Suffix) {
    ValueToValueMapTy Copies;
    SmallVector<BasicBlock *> Blocks;
    for (BasicBlock *Block : L.blocks())
        Copies[Block] =
            Blocks.emplace_back(CloneBasicBlock(Block, Copies, Suffix, Block->getParent()));
    remapInstructionsInBlocks(Blocks, Copies);
    SmallVector<BasicBlock *> Exits;
    L.getUniqueExitBlocks(Exits);
    for (BasicBlock *Exit : Exits) {
        for (PHINode &Result : Exit->phis()) {
            for (unsigned Index : seq(Result.getNumIncomingValues())) {
                Value *Original = Result.getIncomingValue(Index), *Copy = Copies.lookup(Original);
                if (Value *From = Copies.lookup(Result.getIncomingBlock(Index)))
                    Result.addIncoming(Copy ? Copy : Original, cast<BasicBlock>(From));
            }
        }
    }
    return cast<BasicBlock>(Copies[L.getHeader()]);
}

PlainCopy::PlainCopy(Loop &L) : L(L), PlainHeader(copyLoop(L, ".plain")) {}

void PlainCopy::addTurn(AllocaInst *Verdict) const {
    BasicBlock *Preheader = L.getLoopPreheader(), *Header = L.getHeader();
    BasicBlock *Latch = L.getLoopLatch(), *FetchingHeader = copyLoop(L, ".fetching");
    auto *Turn = BasicBlock::Create(Header->getContext(), "turn", Header->getParent());
    auto *Leave = BasicBlock::Create(Header->getContext(), "leave", Header->getParent());
    for (BasicBlock *Copy : {PlainHeader, FetchingHeader}) {
        for (auto [Own, Theirs] : zip(Header->phis(), Copy->phis()))
            Theirs.setIncomingValueForBlock(Preheader, Own.getIncomingValueForBlock(Latch));
        Copy->replacePhiUsesWith(Preheader, Leave);
    }
    Header->replacePhiUsesWith(Latch, Turn);
    Instruction *Back = Latch->getTerminator();
    Back->replaceSuccessorWith(Header, Turn);
    // The watch is weighted as short and its verdict as even, so both copies are hot code.
    MDBuilder Weights(Header->getContext());
    IRBuilder<> Builder(Turn);
    Builder.SetCurrentDebugLocation(Back->getDebugLoc());
    Value *Now = Variables::read(Builder, Verdict);
    Builder
        .CreateCondBr(Builder.CreateICmpSGT(Now, Builder.getInt32(0)), Header, Leave,
                      Weights.createBranchWeights(1, 1))
        ->copyMetadata(*Back, LLVMContext::MD_loop);
    Back->setMetadata(LLVMContext::MD_loop, nullptr);
    Builder.SetInsertPoint(Leave);
    Builder.CreateCondBr(Builder.CreateIsNeg(Now), PlainHeader, FetchingHeader,
                         Weights.createBranchWeights(1, 1));
}

void PlainCopy::judgeBy(Value *Address, Instruction &Before, Variables &State) const {
    // Where one access in ten is distant, these miss them all three times in a hundred.
    constexpr uint32_t WatchedAddresses = 32;
    // A field of a null pointer tells nothing. Less this, it is too great to be the lowest.
    constexpr uint64_t NullBytes = 4096;
    IRBuilder<> Builder(&Before);
    BasicBlock &Preheader = *L.getLoopPreheader();
    // The addresses still to be seen; then zero if they were far apart, or else negative.
    AllocaInst *Verdict = State.add(Builder.getInt32(WatchedAddresses), Preheader);
    AllocaInst *Lowest = State.add(Builder.getInt64(UINT64_MAX), Preheader);
    AllocaInst *Highest = State.add(Builder.getInt64(0), Preheader);
    addTurn(Verdict);
    Value *ToSee = Variables::read(Builder, Verdict), *Zero = Builder.getInt32(0);
    Builder.SetInsertPoint(
        SplitBlockAndInsertIfThen(Builder.CreateICmpSGT(ToSee, Zero), &Before, false));
    auto Widen = [&](AllocaInst *Bound, Intrinsic::ID Pick, Value *Next) {
        Value *Wider = Builder.CreateBinaryIntrinsic(Pick, Variables::read(Builder, Bound), Next);
        Builder.CreateStore(Wider, Bound);
        return Wider;
    };
    Value *Number = Builder.CreatePtrToInt(Address, Builder.getInt64Ty());
    Value *Low =
        Widen(Lowest, Intrinsic::umin, Builder.CreateSub(Number, Builder.getInt64(NullBytes)));
    Value *High = Widen(Highest, Intrinsic::umax, Number);
    Value *IsFar =
        Builder.CreateICmpUGT(Builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, High, Low),
                              Builder.getInt64(NearBytes + NullBytes));
    Value *Fewer = Builder.CreateSub(ToSee, Builder.getInt32(1));
    Value *IfNear = Builder.CreateSelect(Builder.CreateIsNull(Fewer), Builder.getInt32(-1), Fewer);
    Builder.CreateStore(Builder.CreateSelect(IsFar, Zero, IfNear), Verdict);
}

} // namespace cobra
