#include "llvm-pass/instrument/sampled/Sampled.h"

#include "llvm-pass/instrument/probes/LowerProbes.h"
#include "llvm-pass/instrument/probes/PathProbes.h"
#include "llvm-pass/instrument/probes/RuntimeCalls.h"
#include "llvm-pass/instrument/sampled/PollSites.h"
#include "llvm-pass/ir/CApi.h"
#include "llvm-pass/ir/Cloning.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/ir/Placeholders.h"
#include "runtime/core/bursts.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cobra {
namespace {

struct Versions {
    SmallVector<LoopEdge> PolledEdges;
    // Else it is counted exactly when its caller is.
    bool PollsOnEntry = true;
    // Unless both versions are in the function itself.
    Function *Counting = nullptr;
};

class Versioner {
public:
    explicit Versioner(Module &M) : M(M) {}

    void plan();
    void lower(FunctionAnalysisManager &Analyses);

private:
    void dropNeedlessPolls();
    void callCountingVersions(ArrayRef<BasicBlock *> Blocks) const;
    void poll(const Gate &Ways, unsigned Schedule) const;
    void lowerApart(Function &F, const Versions &Plan) const;
    void lowerTogether(Function &F, const Versions &Plan);

    Module &M;
    MapVector<Function *, Versions> Plans;
    unsigned LoopsSoFar = 0;
};

} // namespace

static bool hasLabels(const BasicBlock &Block) {
    return Block.hasAddressTaken() || isa<IndirectBrInst>(Block.getTerminator());
}

// A separate counting version is reached by a jump, so the plain one keeps its small frame.
static bool canJumpToCopy(const Function &F) {
    return !F.isVarArg() && none_of(F, hasLabels) &&
           none_of(F.args(), [](const Argument &A) { return A.hasPassPointeeByValueCopyAttr(); });
}

static Function *copyForCounting(Function &F) {
    Function *Copy = cloneFunction(F, F.getName() + ".counting");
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
        if (!Probes.empty() && canCloneBody(F)) {
            removeUnreachableBlocks(F);
            Plans[&F].PolledEdges = preparePolledEdges(F);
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
        return Call && Call->isCallee(&U) && Plans.count(Call->getFunction());
    };
    CallGraph Calls(M);
    for (auto Group = scc_begin(&Calls); !Group.isAtEnd(); ++Group) {
        auto Found = Plans.find(Group->front()->getFunction());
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
            auto Found = Plans.find(Call ? Call->getCalledFunction() : nullptr);
            if (Found != Plans.end() && !Found->second.PollsOnEntry)
                Call->setCalledFunction(Found->second.Counting);
        }
    }
}

// An executable's files share these, which keeps a poll to two instructions.
static GlobalVariable &sharedSchedules(Module &M) {
    StringRef Name = COBRA_SPELL(COBRA_SCHEDULES);
    if (GlobalVariable *Known = M.getNamedGlobal(Name))
        return *Known;
    auto *Bytes = ArrayType::get(Type::getInt8Ty(M.getContext()),
                                 COBRA_SHARED_SCHEDULES * sizeof(cobra_schedule));
    auto *New = new GlobalVariable(M, Bytes, false, GlobalValue::WeakAnyLinkage,
                                   Constant::getNullValue(Bytes), Name, nullptr,
                                   GlobalValue::LocalExecTLSModel);
    New->setVisibility(GlobalValue::HiddenVisibility);
    New->setComdat(M.getOrInsertComdat(Name));
    New->setAlignment(Align(alignof(cobra_schedule)));
    return *New;
}

static Value *field(IRBuilder<> &Builder, unsigned Schedule, size_t Offset) {
    Module &M = *Builder.GetInsertBlock()->getModule();
    if (!reachesTlsDirectly(M))
        return lookUp(Builder, COBRA_AREA_STATE, Reach::Block,
                      sizeof(cobra_thread_state) + Schedule * sizeof(cobra_schedule) + Offset);
    uint64_t Index = (headerOf(*unitOf(M)).checksum + Schedule) % COBRA_SHARED_SCHEDULES;
    // A constant, as the result of llvm.threadlocal.address would be kept across calls.
    return Builder.CreateConstInBoundsGEP1_64(Builder.getInt8Ty(), &sharedSchedules(M),
                                              Index * sizeof(cobra_schedule) + Offset);
}

// Volatile, so that the countdown stays one instruction on memory.
static LoadInst *load(IRBuilder<> &Builder, unsigned Schedule, size_t Offset) {
    LoadInst *New =
        Builder.CreateLoad(Builder.getInt32Ty(), field(Builder, Schedule, Offset), true);
    setNoSanitizeMetadata(New);
    return New;
}

static Value *addPolls(Instruction &Before, unsigned Schedule, int Change) {
    IRBuilder<> Builder(&Before);
    LoadInst *Old = load(Builder, Schedule, offsetof(cobra_schedule, polls));
    Value *Left = Builder.CreateAdd(Old, ConstantInt::getSigned(Old->getType(), Change));
    setNoSanitizeMetadata(Builder.CreateStore(Left, Old->getPointerOperand(), true));
    return Left;
}

// At or above zero the countdown means plain code; down to the burst's end, counting; and past that
// the runtime plans the next stretch.
void Versioner::poll(const Gate &Ways, unsigned Schedule) const {
    IRBuilder<> Builder(M.getContext());
    for (BranchInst *Way : concat<BranchInst *const>(Ways.Plain, Ways.Twin)) {
        Value *Left = addPolls(*Way, Schedule, -1);
        if (Way->isConditional()) {
            Builder.SetInsertPoint(Way);
            Way->setCondition(Builder.CreateIsNeg(Left));
            Way->setMetadata(LLVMContext::MD_prof, unlikelyWeights(M.getContext()));
        }
    }
    Instruction *Back = splitEdge(*Ways.Decision, 1)->getTerminator();
    Builder.SetInsertPoint(Ways.Decision);
    Value *Left = load(Builder, Schedule, offsetof(cobra_schedule, polls));
    Value *HasRunOut = Builder.CreateIsNeg(Left);
    Value *End = load(Builder, Schedule, offsetof(cobra_schedule, burst_end));
    Ways.Decision->setCondition(Builder.CreateAnd(HasRunOut, Builder.CreateICmpSGE(Left, End)));
    Builder.SetInsertPoint(SplitBlockAndInsertIfThen(HasRunOut, Back, false));
    callRuntime(Builder, COBRA_SPELL(COBRA_PLAN_BURST), Builder.getVoidTy(),
                field(Builder, Schedule, 0), {});
}

// Makes a block that jumps to a function of the same type.
static BasicBlock *jumpTo(Value *Target, Function &F) {
    IRBuilder<> Builder(BasicBlock::Create(F.getContext(), "cobra.leave", &F));
    if (DISubprogram *Source = F.getSubprogram())
        Builder.SetCurrentDebugLocation(
            DILocation::get(F.getContext(), Source->getLine(), 0, Source));
    CallInst *Call = Builder.CreateCall(F.getFunctionType(), Target,
                                        to_vector_of<Value *>(make_pointer_range(F.args())));
    Call->setCallingConv(F.getCallingConv());
    Call->setAttributes(F.getAttributes().removeFnAttributes(F.getContext()));
    Call->setTailCallKind(CallInst::TCK_MustTail);
    Builder.CreateRet(F.getReturnType()->isVoidTy() ? nullptr : Call);
    return Builder.GetInsertBlock();
}

// Ends the entry block with a branch on poison, which leads to the body if it is `ToBody`.
static BranchInst *forkEntry(Function &F, BasicBlock *Other, bool ToBody) {
    BasicBlock &Entry = F.getEntryBlock();
    BasicBlock *Body = Entry.splitBasicBlock(&afterVariables(Entry));
    auto *Fork = BranchInst::Create(ToBody ? Body : Other, ToBody ? Other : Body,
                                    PoisonValue::get(Type::getInt1Ty(F.getContext())));
    ReplaceInstWithInst(Entry.getTerminator(), Fork);
    return Fork;
}

// To make a loop of `return x + f()`, or of `f(); return 0`, LLVM rewrites every return, and so
// would break the jump's. Any recursion that it could see before the probes went is a loop already.
static void keepSelfCalls(Function &F) {
    if (F.getReturnType()->isVoidTy())
        return;
    for (Instruction &I : instructions(F)) {
        auto *Call = dyn_cast<CallInst>(&I);
        if (Call && Call->getCalledFunction() == &F && !Call->isMustTailCall() &&
            !(Call->hasOneUse() && isa<ReturnInst>(Call->user_back())))
            Call->setTailCallKind(CallInst::TCK_NoTail);
    }
}

// By its own name, the linker or the loader might give another body.
static Constant *thisVeryBody(Function &F) {
    if (F.hasLinkOnceODRLinkage() || F.hasWeakODRLinkage() ||
        (F.isDSOLocal() && !F.isInterposable()))
        return &F;
    return GlobalAlias::create(GlobalValue::PrivateLinkage, F.getName() + ".plain", &F);
}

// The counting version decides, and may jump back. So the plain one gains no call, and no frame.
void Versioner::lowerApart(Function &F, const Versions &Plan) const {
    Function &Counting = *Plan.Counting;
    eraseProbes(probesOf(F));
    callCountingVersions(to_vector(make_pointer_range(Counting)));
    lowerProbes(Counting, Reach::Function);
    if (!Plan.PollsOnEntry)
        return;
    keepSelfCalls(F);
    BasicBlock *Back = jumpTo(thisVeryBody(F), Counting);
    addPolls(Back->front(), 0, 1); // it will poll again
    poll({{forkEntry(F, jumpTo(&Counting, F), false)}, {}, forkEntry(Counting, Back, true)}, 0);
}

void Versioner::lowerTogether(Function &F, const Versions &Plan) {
    SmallVector<Probe> Plain = probesOf(F);
    TwinBodies Bodies = makeTwinBodies(F, Plan.PolledEdges);
    eraseProbes(Plain);
    callCountingVersions(Bodies.Twin);
    unsigned First = LoopsSoFar; // shared labels all use this one
    for (const Gate &Ways : Bodies.Gates) {
        unsigned Turn = Ways.Twin.empty() ? First : LoopsSoFar++;
        poll(Ways, &Ways == Bodies.Gates.begin() ? 0 : 1 + Turn % (COBRA_MOST_SCHEDULES - 1));
    }
    // The plain code must not keep the counters ready.
    lowerProbes(F, Reach::Block);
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

void lowerSampled(Module &M, FunctionAnalysisManager &Analyses) {
    Versioner Work(M);
    Work.plan();
    Work.lower(Analyses);
}

} // namespace cobra
