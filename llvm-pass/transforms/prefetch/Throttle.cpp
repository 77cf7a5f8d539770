#include "llvm-pass/transforms/prefetch/Throttle.h"

#include "llvm-pass/ir/Cloning.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/ir/Weights.h"
#include "llvm-pass/transforms/prefetch/LookAhead.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cobra {

// The processor hides the hits of a second-level cache by itself.
constexpr uint64_t NearBytes = COBRA_L2_BYTES;

// One signed counter falls at each iteration, and the throttle is open while it is negative. A
// distant address sets it a little above the least integer. So after a run of near ones it wraps
// round to the greatest, and the throttle stays shut until it has come down to zero.
void insertThrottle(Instruction &Before, function_ref<Value *(IRBuilder<> &)> Prefetch,
                    Variables &State) {
    // In iterations. Where one access in twenty is distant, a run this long is still rare.
    constexpr uint32_t Patience = 128;
    // The throttle is then open for a sixty-fourth of the time, and soon sees that a table has
    // grown.
    constexpr uint32_t Rest = 64 * Patience;
    constexpr uint32_t Least = uint32_t{1} << 31, Tick = Least / Rest;
    constexpr uint32_t WideAwake = Least + Patience * Tick;

    IRBuilder<> Builder(&Before);
    BasicBlock &Entry = Before.getFunction()->getEntryBlock();
    AllocaInst *Counter = State.add(Builder.getInt32(WideAwake), Entry);
    AllocaInst *Previous = State.add(Builder.getInt64(0), Entry);
    Value *Count =
        Builder.CreateSub(State.read(Builder, Counter), Builder.getInt32(Tick), "throttle");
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
    // The mask matters only when the throttle has just opened, and leaves it one run of patience.
    Value *Drowsier = Builder.CreateAnd(Count, WideAwake - 1);
    Builder.CreateStore(createChoice(Builder, IsNear, Drowsier, Builder.getInt32(WideAwake)),
                        Counter);
    Builder.CreateStore(Address, Previous);
}

bool PlainCopy::canBeMadeOf(const Loop &L, const LoopInfo &Loops) {
    if (!L.isLoopSimplifyForm() || !canClone(L.getBlocks(), Loops))
        return false;
    const Instruction *Back = L.getLoopLatch()->getTerminator();
    return isa<BranchInst>(Back) && count(successors(Back), L.getHeader()) == 1;
}

// Returns the clone's preheader.
BasicBlock *PlainCopy::clone(const char *Suffix) const {
    ValueToValueMapTy Map;
    return cloneLoop(L, Map, Around.Tree, Around.Loops, Suffix).front();
}

PlainCopy::PlainCopy(Loop &L, const LoopAnalyses &Around)
    : L(L), Around(Around), Start(L.getLoopPreheader()) {
    isolateLoop(L, Around.Tree, Around.Loops);
    Plain = clone(".plain");
}

void PlainCopy::addTurn(AllocaInst *Verdict) const {
    BasicBlock *Header = L.getHeader(), *Latch = L.getLoopLatch(), *Fetching = clone(".fetching");
    auto *Turn = BasicBlock::Create(Header->getContext(), "turn", Header->getParent());
    auto *Leave = BasicBlock::Create(Header->getContext(), "leave", Header->getParent());
    for (BasicBlock *Preheader : {Plain, Fetching})
        for (auto [Own, Theirs] : zip(Header->phis(), Preheader->getSingleSuccessor()->phis()))
            Theirs.setIncomingValueForBlock(Preheader, Own.getIncomingValueForBlock(Latch));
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
    Builder.CreateCondBr(Builder.CreateIsNeg(Now), Plain, Fetching,
                         Weights.createBranchWeights(1, 1));
}

void PlainCopy::judgeBy(Value *Address, Instruction &Before, Variables &State) const {
    // Where one access in ten is distant, these miss them all three times in a hundred.
    constexpr uint32_t WatchedAddresses = 32;
    // A field of a null pointer tells nothing. Less this, it is too great to be the lowest.
    constexpr uint64_t NullBytes = 4096;
    IRBuilder<> Builder(&Before);
    // The addresses still to be seen; then zero if they were far apart, or else negative.
    AllocaInst *Verdict = State.add(Builder.getInt32(WatchedAddresses), *Start);
    AllocaInst *Lowest = State.add(Builder.getInt64(UINT64_MAX), *Start);
    AllocaInst *Highest = State.add(Builder.getInt64(0), *Start);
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
