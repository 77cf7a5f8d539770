#include "llvm-pass/Sampled.h"

#include "llvm-pass/CApi.h"
#include "llvm-pass/Instructions.h"
#include "llvm-pass/LowerProbes.h"
#include "llvm-pass/PathProbes.h"
#include "llvm-pass/Placeholders.h"
#include "llvm-pass/TwinBodies.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cobra {
namespace {

// In a smaller innermost loop a poll would cost several percent, and stop the vectoriser.
constexpr unsigned SmallestPolledLoop = 60;

struct Versions {
    SmallVector<LoopEdge> PolledEdges;
    // Else it is counted exactly when its caller is.
    bool PollsOnEntry = true;
    // Unless both versions are in the function itself.
    Function *Counting = nullptr;
};

class Versioner {
public:
    Versioner(Module &M, const RuntimeCalls &Runtime) : M(M), Runtime(Runtime) {}

    void plan();
    void lower(FunctionAnalysisManager &Analyses);

private:
    void dropNeedlessPolls();
    void callCountingVersions(ArrayRef<BasicBlock *> Blocks) const;
    BasicBlock *poll(BranchInst &Gate, bool IsInTwin) const;
    void lowerApart(Function &F, const Versions &Plan) const;
    void lowerTogether(Function &F, const Versions &Plan) const;

    Module &M;
    const RuntimeCalls &Runtime;
    MapVector<Function *, Versions> Plans;
};

} // namespace

static bool isWorthPolling(const Loop &L) {
    unsigned Size = 0;
    for (BasicBlock *Block : L.blocks()) {
        for (Instruction &I : *Block) {
            if (Probe::of(I) || isMarker(I) || isa<PHINode>(I))
                continue;
            if (isa<CallBase>(I) && !isa<IntrinsicInst>(I))
                return true;
            Size++;
        }
    }
    return Size >= SmallestPolledLoop;
}

// An interpreter can stay in its dispatch loop for a whole run.
static bool dispatches(const Loop &L, const LoopInfo &Loops) {
    constexpr unsigned FewestOpcodes = 16;
    return any_of(L.blocks(), [&](const BasicBlock *Block) {
        return Loops.getLoopFor(Block) == &L && succ_size(Block) >= FewestOpcodes;
    });
}

// A poll in an inner loop makes the loops around it irreducible, which costs their plain code more
// than the poll itself does.
static bool needsPoll(const Loop &L, const LoopInfo &Loops) {
    return dispatches(L, Loops) || (L.isOutermost() && (!L.isInnermost() || isWorthPolling(L)));
}

// The labels that a computed goto reaches poll by themselves.
static bool leadsToPoll(const BasicBlock &Block) {
    return Block.hasAddressTaken() || isa<IndirectBrInst>(Block.getTerminator());
}

static SmallVector<LoopEdge> choosePolledEdges(Function &F) {
    DominatorTree Dominators(F);
    LoopInfo Loops(Dominators);
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> Found;
    FindFunctionBackedges(F, Found);
    DenseSet<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges(Found.begin(),
                                                                          Found.end());
    DenseSet<const BasicBlock *> Unpolled;
    for (const Loop *L : Loops.getLoopsInPreorder())
        if (!needsPoll(*L, Loops))
            Unpolled.insert(L->getHeader());
    SmallVector<LoopEdge> Edges;
    for (BasicBlock &From : F)
        for (auto [Index, To] : enumerate(successors(&From)))
            if (BackEdges.contains({&From, To}) && !Unpolled.contains(To) && !To->isEHPad() &&
                !leadsToPoll(*To) && !hasFixedTargets(*From.getTerminator()))
                Edges.push_back({From.getTerminator(), static_cast<unsigned>(Index)});
    return Edges;
}

// A separate counting version is reached by a jump, so the plain one keeps its small frame.
static bool canJumpToCopy(const Function &F) {
    return !F.isVarArg() && none_of(F, leadsToPoll) &&
           none_of(F.args(), [](const Argument &A) { return A.hasPassPointeeByValueCopyAttr(); });
}

static Function *copyForCounting(Function &F) {
    ValueToValueMapTy Map;
    Function *Copy = CloneFunction(&F, Map);
    Copy->setName(F.getName() + ".counting");
    Copy->setLinkage(GlobalValue::InternalLinkage);
    Copy->setComdat(F.hasLocalLinkage() ? nullptr : F.getComdat());
    Copy->setSectionPrefix("unlikely");
    if (Copy->hasFnAttribute(Attribute::AlwaysInline))
        Copy->removeFnAttr(Attribute::AlwaysInline);
    Copy->addFnAttr(Attribute::NoInline);
    return Copy;
}

static void eraseProbes(ArrayRef<Probe> Probes) {
    for (const Probe &Next : Probes)
        Next.Call->eraseFromParent();
}

void Versioner::plan() {
    for (Function &F : M) {
        SmallVector<Probe> Probes = probesOf(F);
        if (!Probes.empty() && canCopyBody(F)) {
            removeUnreachableBlocks(F);
            Plans[&F].PolledEdges = choosePolledEdges(F);
        } else {
            eraseProbes(Probes);
        }
    }
    for (auto &[F, Plan] : Plans)
        if (Plan.PolledEdges.empty() && canJumpToCopy(*F))
            Plan.Counting = F; // for now, only a mark
    dropNeedlessPolls();
    for (auto &[F, Plan] : Plans)
        if (Plan.Counting)
            Plan.Counting = copyForCounting(*F);
}

// A recursion can run as long as a loop, so it polls.
void Versioner::dropNeedlessPolls() {
    auto IsVersionedCall = [&](const Use &U) {
        auto *Call = dyn_cast<CallBase>(U.getUser());
        return Call && Call->isCallee(&U) && Plans.contains(Call->getFunction());
    };
    CallGraph Calls(M);
    for (auto Group = scc_begin(&Calls); !Group.isAtEnd(); ++Group) {
        auto *Found = Plans.find(Group->front()->getFunction());
        if (Group.hasCycle() || Found == Plans.end())
            continue;
        auto &[F, Plan] = *Found;
        Plan.PollsOnEntry = !Plan.Counting || !F->hasLocalLinkage() || F->hasComdat() ||
                            !all_of(F->uses(), IsVersionedCall);
    }
}

void Versioner::callCountingVersions(ArrayRef<BasicBlock *> Blocks) const {
    for (BasicBlock *Block : Blocks) {
        for (Instruction &I : *Block) {
            auto *Call = dyn_cast<CallBase>(&I);
            const auto *Found = Plans.find(Call ? Call->getCalledFunction() : nullptr);
            if (Found != Plans.end() && !Found->second.PollsOnEntry)
                Call->setCalledFunction(Found->second.Counting);
        }
    }
}

// At or above zero the countdown means plain code; down to the burst's end, counting; and past that
// the runtime plans the next stretch. Returns the new block on the way to the counting version.
BasicBlock *Versioner::poll(BranchInst &Gate, bool IsInTwin) const {
    BasicBlock *Counting = splitEdge(Gate, 0), *Plain = splitEdge(Gate, 1);
    Function *F = Gate.getFunction();
    auto *Expired = BasicBlock::Create(M.getContext(), "cobra.expired", F, Counting);
    auto *Renew = BasicBlock::Create(M.getContext(), "cobra.renew", F, Counting);
    MDBuilder Weights(M.getContext());
    MDNode *Rarely = Weights.createUnlikelyBranchWeights();

    IRBuilder<> Builder(&Gate);
    Value *Left = countDown(Builder, Runtime, offsetof(cobra_thread_state, polls));
    // The counting loop is weighted as if it were short, so that it takes no register from the
    // plain.
    Builder.CreateCondBr(Builder.CreateIsNeg(Left), Expired, Plain, IsInTwin ? nullptr : Rarely);
    Gate.eraseFromParent();

    Builder.SetInsertPoint(Expired);
    // Read again, so that the countdown stays one instruction on memory.
    LoadInst *Again =
        Runtime.loadState(Builder, Builder.getInt32Ty(), offsetof(cobra_thread_state, polls));
    Again->setVolatile(true);
    Value *End =
        Runtime.loadState(Builder, Builder.getInt32Ty(), offsetof(cobra_thread_state, burst_end));
    Builder.CreateCondBr(Builder.CreateICmpSLT(Again, End), Renew, Counting, Rarely);

    Builder.SetInsertPoint(Renew);
    Builder.CreateCall(Runtime.Poll)->setCallingConv(Runtime.Poll->getCallingConv());
    Builder.CreateBr(Plain);
    return Counting;
}

static void jumpTo(Function &Target, BasicBlock &From) {
    Function &F = *From.getParent();
    IRBuilder<> Builder(&From);
    if (DISubprogram *Source = F.getSubprogram())
        Builder.SetCurrentDebugLocation(
            DILocation::get(F.getContext(), Source->getLine(), 0, Source));
    CallInst *Call =
        Builder.CreateCall(&Target, to_vector_of<Value *>(make_pointer_range(F.args())));
    Call->setCallingConv(F.getCallingConv());
    Call->setAttributes(F.getAttributes().removeFnAttributes(F.getContext()));
    Call->setTailCallKind(CallInst::TCK_MustTail);
    Builder.CreateRet(F.getReturnType()->isVoidTy() ? nullptr : Call);
}

void Versioner::lowerApart(Function &F, const Versions &Plan) const {
    eraseProbes(probesOf(F));
    callCountingVersions(to_vector(make_pointer_range(*Plan.Counting)));
    lowerProbes(*Plan.Counting, Runtime);
    if (!Plan.PollsOnEntry)
        return;
    BasicBlock &Entry = F.getEntryBlock();
    BasicBlock *Body = Entry.splitBasicBlock(&afterVariables(Entry));
    auto *Leave = BasicBlock::Create(M.getContext(), "cobra.leave", &F);
    jumpTo(*Plan.Counting, *Leave);
    auto *Gate = BranchInst::Create(Leave, Body, ConstantInt::getFalse(M.getContext()));
    ReplaceInstWithInst(Entry.getTerminator(), Gate);
    poll(*Gate, false);
}

void Versioner::lowerTogether(Function &F, const Versions &Plan) const {
    SmallVector<Probe> Plain = probesOf(F);
    TwinBodies Bodies = makeTwinBodies(F, Plan.PolledEdges);
    eraseProbes(Plain);
    callCountingVersions(Bodies.Twin);
    // A burst begins only in a thread that has its counters, so each way in can simply load them.
    IRBuilder<> Builder(&F.getEntryBlock().front());
    AllocaInst *Counters = Builder.CreateAlloca(Builder.getPtrTy());
    for (auto [Branch, IsInTwin] : Bodies.Gates) {
        Builder.SetInsertPoint(poll(*Branch, IsInTwin)->getTerminator());
        if (!IsInTwin)
            Builder.CreateStore(Runtime.loadState(Builder, Builder.getPtrTy(),
                                                  offsetof(cobra_thread_state, counters)),
                                Counters);
    }
    lowerProbesWith(F, Runtime, [&](Instruction &Before) -> Value * {
        return IRBuilder<>(&Before).CreateLoad(Counters->getAllocatedType(), Counters);
    });
    DominatorTree Dominators(F);
    PromoteMemToReg(Counters, Dominators);
}

void Versioner::lower(FunctionAnalysisManager &Analyses) {
    // The path register is dead in plain code now, but lives in cycles of phis.
    FunctionPassManager Tidy;
    Tidy.addPass(ADCEPass());
    Tidy.addPass(SimplifyCFGPass());
    for (auto &[F, Plan] : Plans) {
        if (Plan.Counting)
            lowerApart(*F, Plan);
        else
            lowerTogether(*F, Plan);
        forgetMemoryEffects(*F);
        Analyses.invalidate(*F, PreservedAnalyses::none());
        if (!F->hasOptNone())
            Tidy.run(*F, Analyses);
    }
}

void lowerSampled(Module &M, FunctionAnalysisManager &Analyses, const RuntimeCalls &Runtime) {
    Versioner Work(M, Runtime);
    Work.plan();
    Work.lower(Analyses);
}

} // namespace cobra
