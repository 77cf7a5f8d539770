#include "llvm-pass/ir/CallPromotion.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Inlining.h"
#include "llvm-pass/ir/Legality.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Transforms/Instrumentation/PGOInstrumentation.h"

using namespace llvm;

namespace cobra {

static SmallVector<CallBase *> callsWhere(Module &M, function_ref<bool(CallBase &)> IsWanted) {
    SmallVector<CallBase *> Calls;
    for (Function &F : M)
        for (Instruction &I : instructions(F))
            if (auto *Call = dyn_cast<CallBase>(&I); Call && IsWanted(*Call))
                Calls.push_back(Call);
    return Calls;
}

static bool hasTargets(CallBase &Call) {
    return Call.isIndirectCall() && Call.hasMetadata(LLVMContext::MD_prof);
}

static bool isPromoted(CallBase &Call) {
    return Call.getCalledFunction() && Call.hasFnAttr(WasIndirect);
}

// The address of this module's definition, whatever its name is bound to. Null if that is no other.
static Constant *localAddress(Function &F) {
    if (F.isDeclarationForLinker() || F.isInterposable() || !mayBePreempted(F))
        return nullptr;
    std::string Name = (F.getName() + ".local").str();
    GlobalAlias *Known = F.getParent()->getNamedAlias(Name);
    return Known ? Known : GlobalAlias::create(GlobalValue::PrivateLinkage, Name, &F);
}

// A callback that LD_PRELOAD has replaced then fails the test, and is called through its pointer.
static void testForLocalAddress(CallBase &Call) {
    Function &Callee = *Call.getCalledFunction();
    if (Constant *Local = localAddress(Callee)) {
        auto *Branch = cast<BranchInst>(Call.getParent()->getSinglePredecessor()->getTerminator());
        cast<Instruction>(Branch->getCondition())->replaceUsesOfWith(&Callee, Local);
        Call.addFnAttr(Attribute::get(Call.getContext(), TestsLocalAddress));
    }
}

static bool canFuse(const Function &F) {
    return F.getFnAttribute("target-features").getValueAsString().contains("+fma");
}

// LTO promotes the calls whose targets are in other files, with none of the care taken here.
static void restrainLinkTimePromotion(Module &M) {
    for (CallBase *Call : callsWhere(M, hasTargets)) {
        if (mayBeLibrary(M))
            Call->setMetadata(LLVMContext::MD_prof, nullptr);
        else if (canFuse(*Call->getFunction()))
            Call->setIsNoInline();
    }
}

// For the hazards that the inliner's advisor is not asked about, or cannot see.
static bool needsBarrier(CallBase &Call, FunctionAnalysisManager &Analyses) {
    Function &Caller = *Call.getFunction(), &Callee = *Call.getCalledFunction();
    if (Callee.isDeclaration())
        return (mayBeLibrary(*Call.getModule()) && mayBePreempted(Callee)) || canFuse(Caller);
    const Loop *L = Analyses.getResult<LoopAnalysis>(Caller).getLoopFor(Call.getParent());
    return (L && mayHoistFpWork(Call, Callee, *L)) ||
           (Callee.hasFnAttribute(Attribute::AlwaysInline) && whyNotInline(Call, Callee, Analyses));
}

void promoteCalls(Module &M, ModuleAnalysisManager &Analyses) {
    // LTO renames static functions, and finds call targets by the name noted here.
    for (Function &F : M)
        if (!F.isDeclaration())
            createPGOFuncNameMetadata(F, getIRPGOFuncName(F));
    for (CallBase *Call : callsWhere(M, hasTargets)) {
        Call->addFnAttr(Attribute::get(M.getContext(), WasIndirect));
        Call->removeFnAttr(Attribute::AlwaysInline); // from `flatten`, which heeds no hazard
        if (!isThreadedJump(*Call))
            continue;
        Call->setIsNoInline();
        // Tests of its result would keep a switch that picks the handler from becoming a table.
        if (isa<PHINode>(Call->getCalledOperand()))
            Call->setMetadata(LLVMContext::MD_prof, nullptr);
    }
    ModulePassManager Passes;
    Passes.addPass(PGOIndirectCallPromotion());
    Passes.run(M, Analyses);

    auto &PerFunction = Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    for (CallBase *Call : callsWhere(M, isPromoted)) {
        testForLocalAddress(*Call);
        if (needsBarrier(*Call, PerFunction))
            Call->setIsNoInline();
    }
    restrainLinkTimePromotion(M);
}

void bindPromotedCalls(Module &M) {
    for (CallBase *Call : callsWhere(M, isPromoted))
        if (Constant *Local = Call->hasFnAttr(TestsLocalAddress)
                                  ? localAddress(*Call->getCalledFunction())
                                  : nullptr)
            Call->setCalledOperand(Local);
}

} // namespace cobra
