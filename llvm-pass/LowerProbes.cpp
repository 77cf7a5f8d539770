#include "llvm-pass/LowerProbes.h"

#include "llvm-pass/CApi.h"
#include "llvm-pass/Compat.h"
#include "llvm-pass/Instructions.h"
#include "llvm-pass/Placeholders.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cobra {

template <typename Access>
static Access *unsanitized(Access *I) {
    setNoSanitizeMetadata(I);
    return I;
}

// Makes a call that runs only if `Condition` holds. The builder then stands after it.
static CallInst *callRarely(IRBuilder<> &Builder, Value *Condition, Function *Thunk,
                            ArrayRef<Value *> Arguments) {
    Instruction *Next = &*Builder.GetInsertPoint();
    MDNode *Rarely = unlikelyWeights(Builder.getContext());
    Builder.SetInsertPoint(SplitBlockAndInsertIfThen(Condition, Next, false, Rarely));
    CallInst *Call = Builder.CreateCall(Thunk, Arguments);
    Call->setCallingConv(Thunk->getCallingConv());
    Builder.SetInsertPoint(Next);
    return Call;
}

Value *findCounters(Instruction &Before, const RuntimeCalls &Runtime) {
    IRBuilder<> Builder(&Before);
    LoadInst *Known =
        Runtime.loadState(Builder, Builder.getPtrTy(), offsetof(cobra_thread_state, counters));
    CallInst *Attached = callRarely(Builder, Builder.CreateIsNull(Known), Runtime.Attach, {});
    PHINode *Counters = Builder.CreatePHI(Builder.getPtrTy(), 2, "cobra.counters");
    Counters->addIncoming(Known, Known->getParent());
    Counters->addIncoming(Attached, Attached->getParent());
    return Counters;
}

// Volatile, or LLVM would hold the count in a register through a loop that never ends.
static void lowerCount(const Probe &Count, Value *Counters) {
    IRBuilder<> Builder(Count.Call);
    Value *Counter = Builder.CreateGEP(Builder.getInt64Ty(), Counters, Count.index());
    LoadInst *Old =
        unsanitized(Builder.CreateLoad(Builder.getInt64Ty(), Counter, /*isVolatile=*/true));
    // A select's new count must pass through a register, where the monitor's watchpoint reads it.
    // Such a load costs nothing, but is not fused with the store.
    if (!isa<Constant>(Count.operand()))
        Old->setAtomic(AtomicOrdering::Monotonic);
    Old->setAlignment(Align(alignof(uint64_t)));
    unsanitized(
        Builder.CreateStore(Builder.CreateAdd(Old, Count.operand()), Counter, /*isVolatile=*/true));
}

Value *countDown(IRBuilder<> &Builder, const RuntimeCalls &Runtime, size_t Offset) {
    Value *Field = Runtime.stateField(Builder, Offset);
    Value *Old = unsanitized(Builder.CreateLoad(Builder.getInt32Ty(), Field, /*isVolatile=*/true));
    Value *New = Builder.CreateSub(Old, Builder.getInt32(1));
    unsanitized(Builder.CreateStore(New, Field, /*isVolatile=*/true));
    return New;
}

static void lowerSample(const Probe &Sample, const RuntimeCalls &Runtime) {
    IRBuilder<> Builder(Sample.Call);
    Value *New = countDown(Builder, Runtime, offsetof(cobra_thread_state, countdown));
    Value *Table = Builder.CreateTrunc(Sample.index(), Builder.getInt32Ty());
    callRarely(Builder, Builder.CreateIsNeg(New),
               Sample.Kind == ProbeKind::SampleValue ? Runtime.SampleValue : Runtime.SampleTarget,
               {Table, Sample.operand()});
}

// An unrolled loop leaves a row of updates of one counter, each waiting for the one before.
static void mergeCounts(BasicBlock &Block) {
    DenseMap<Value *, CallInst *> Latest; // by index
    for (Instruction &I : Block) {
        std::optional<Probe> Count = Probe::of(I);
        if (!Count && !alwaysContinues(I))
            Latest.clear();
        if (!Count || Count->Kind != ProbeKind::Count)
            continue;
        if (CallInst *Earlier = std::exchange(Latest[Count->index()], Count->Call)) {
            Count->Call->setArgOperand(
                1, IRBuilder<>(&I).CreateAdd(Earlier->getArgOperand(1), Count->operand()));
            Earlier->eraseFromParent();
        }
    }
}

void forgetMemoryEffects(Function &F) {
    F.removeFnAttr(Attribute::Memory);
    F.removeFnAttr(Attribute::NoSync);
}

void lowerProbesWith(Function &F, const RuntimeCalls &Runtime,
                     function_ref<Value *(Instruction &)> FindCounters) {
    for_each(F, mergeCounts);
    // Backwards, so that splitting a long block moves each instruction once.
    SmallVector<Probe> Probes = probesOf(F);
    for (const Probe &Next : reverse(Probes)) {
        if (Next.Kind == ProbeKind::Count)
            lowerCount(Next, FindCounters(*Next.Call));
        else
            lowerSample(Next, Runtime);
        Next.Call->eraseFromParent();
    }
}

void lowerProbes(Function &F, const RuntimeCalls &Runtime) {
    if (probesOf(F).empty())
        return;
    forgetMemoryEffects(F);
    // A coroutine that is not yet split may move to another thread between any two probes.
    Value *Counters = F.isPresplitCoroutine()
                          ? nullptr
                          : findCounters(afterVariables(F.getEntryBlock()), Runtime);
    lowerProbesWith(F, Runtime, [&](Instruction &Before) {
        return Counters ? Counters : findCounters(Before, Runtime);
    });
}

} // namespace cobra
