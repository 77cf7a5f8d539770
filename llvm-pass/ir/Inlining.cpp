#include "llvm-pass/ir/Inlining.h"

#include "llvm-pass/ir/Legality.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/InlineAdvisor.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cobra {

const char *whyNotInline(CallBase &Call, Function &Callee, FunctionAnalysisManager &Analyses) {
    Function &Caller = *Call.getFunction();
    if (Callee.isDeclaration() || &Callee == &Caller ||
        Callee.getFunctionType() != Call.getFunctionType() ||
        Callee.getCallingConv() != Call.getCallingConv() || !canCloneBody(Callee))
        return "its body cannot be copied here";
    auto &Target = Analyses.getResult<TargetIRAnalysis>(Callee);
    // LLVM skips this test for always_inline and flatten.
    if (!Target.areInlineCompatible(&Caller, &Callee) ||
        !AttributeFuncs::areInlineCompatible(Caller, Callee))
        return "it is compiled for other target features or sanitizers";
    auto Libraries = [&](Function &Of) -> const TargetLibraryInfo & {
        return Analyses.getResult<TargetLibraryAnalysis>(Of);
    };
    auto Ruling = getAttributeBasedInliningDecision(Call, &Callee, Target, Libraries);
    if (InlineResult Result = Ruling ? *Ruling : isInlineViable(Callee); !Result.isSuccess())
        return Result.getFailureReason();
    return inliningHazard(Call, Callee, [] { return true; });
}

void inlineCall(CallBase &Call, FunctionAnalysisManager &Analyses) {
    InlineFunctionInfo Details;
    if (!whyNotInline(Call, *Call.getCalledFunction(), Analyses))
        InlineFunction(Call, Details, /*MergeAttributes=*/true);
}

namespace {

class Advisor : public InlineAdvisor {
public:
    Advisor(Module &M, FunctionAnalysisManager &Analyses, InlineParams Limits, InlineContext Stage)
        : InlineAdvisor(M, Analyses, Stage), ByProfile(M, Analyses, Limits, Stage), Limits(Limits) {
    }

private:
    std::unique_ptr<InlineAdvice> getAdviceImpl(CallBase &Call) override;
    std::optional<InlineCost> costWithoutProfile(CallBase &Call) const;
    bool isUntrained(const CallBase &Call) const;
    bool mayRecurseBeside(const CallBase &Call) const;

    DefaultInlineAdvisor ByProfile;
    InlineParams Limits;
};

} // namespace

// Nothing if the call would stay.
std::optional<InlineCost> Advisor::costWithoutProfile(CallBase &Call) const {
    auto Assumptions = [&](Function &F) -> AssumptionCache & {
        return FAM.getResult<AssumptionAnalysis>(F);
    };
    auto Libraries = [&](Function &F) -> const TargetLibraryInfo & {
        return FAM.getResult<TargetLibraryAnalysis>(F);
    };
    auto &Target = FAM.getResult<TargetIRAnalysis>(*Call.getCalledFunction());
    InlineParams Plain = Limits;
    if (Call.getCalledFunction()->hasFnAttribute(HintedByProfile))
        Plain.HintThreshold = std::nullopt;
    InlineCost Cost = getInlineCost(Call, Plain, Target, Assumptions, Libraries);
    return Cost ? std::optional(Cost) : std::nullopt;
}

// In a function without counts, or on a cycle of cold blocks. A cold branch of a hot loop is not.
bool Advisor::isUntrained(const CallBase &Call) const {
    constexpr size_t MostBlocks = 200; // keeps the time linear in a huge cold function
    auto &Caller = const_cast<Function &>(*Call.getFunction());
    auto *Summary = FAM.getResult<ModuleAnalysisManagerFunctionProxy>(Caller)
                        .getCachedResult<ProfileSummaryAnalysis>(M);
    if (!Summary || !Caller.hasProfileData())
        return true;
    auto &Frequencies = FAM.getResult<BlockFrequencyAnalysis>(Caller);
    SetVector<const BasicBlock *> Reached;
    Reached.insert(Call.getParent());
    for (size_t Next = 0; Next < std::min(Reached.size(), MostBlocks); Next++) {
        if (!Summary->isColdBlock(Reached[Next], &Frequencies))
            continue;
        if (is_contained(successors(Reached[Next]), Call.getParent()))
            return true;
        Reached.insert(succ_begin(Reached[Next]), succ_end(Reached[Next]));
    }
    return false;
}

// Whether another call of the caller's may lead back to it. Calls within the module are followed.
// One that leaves it, or goes through a pointer, is suspected if training made it.
bool Advisor::mayRecurseBeside(const CallBase &Call) const {
    constexpr size_t MostFunctions = 100; // past which it gives up
    auto *Caller = const_cast<Function *>(Call.getFunction());
    const TargetLibraryInfo &Library = FAM.getResult<TargetLibraryAnalysis>(*Caller);
    SetVector<Function *> Reached;
    Reached.insert(Caller);
    for (size_t Next = 0; Next < Reached.size(); Next++) {
        for (Instruction &I : instructions(*Reached[Next])) {
            auto *Other = dyn_cast<CallBase>(&I);
            if (!Other || Other == &Call || Other->isInlineAsm() || isa<IntrinsicInst>(Other))
                continue;
            Function *Callee = Other->getCalledFunction();
            LibFunc Known;
            if (Callee == Caller || Reached.size() > MostFunctions)
                return true;
            if (Callee && !Callee->isDeclaration())
                Reached.insert(Callee);
            else if (!Library.getLibFunc(*Other, Known) &&
                     FAM.getResult<BlockFrequencyAnalysis>(*Reached[Next])
                             .getBlockProfileCount(I.getParent()) != uint64_t{0})
                return true;
        }
    }
    return false;
}

std::unique_ptr<InlineAdvice> Advisor::getAdviceImpl(CallBase &Call) {
    std::unique_ptr<InlineAdvice> Advice = ByProfile.getAdvice(Call);
    bool IsByProfile = M.getProfileSummary(/*IsCS=*/false);
    if (!IsByProfile && !Call.hasFnAttr(WasIndirect) && !Call.hasFnAttr(WasMoved))
        return Advice;
    const Function &Callee = *Call.getCalledFunction();
    bool HasHazard =
        Advice->isInliningRecommended()
            ? inliningHazard(Call, Callee, [&] { return mayRecurseBeside(Call); }) != nullptr
            : inliningMayChangeRounding(*Call.getFunction(), Callee);
    bool IsNew = Call.hasFnAttr(WasIndirect) ||
                 (HasHazard && Call.hasFnAttr(WasMoved) && !mayBePreempted(Callee));
    if (HasHazard ? !IsByProfile && !IsNew
                  : !IsByProfile || Advice->isInliningRecommended() || !isUntrained(Call))
        return Advice;
    Advice->recordUnattemptedInlining();
    auto Cost = IsNew ? std::nullopt : costWithoutProfile(Call);
    if (!Cost && HasHazard)
        Call.setIsNoInline(); // which also holds under LTO
    return std::make_unique<DefaultInlineAdvice>(this, Call, Cost, getCallerORE(Call));
}

void registerInlineAdvisor(ModuleAnalysisManager &Analyses) {
    Analyses.registerPass([] {
        return PluginInlineAdvisorAnalysis([](Module &M, FunctionAnalysisManager &PerFunction,
                                              InlineParams Limits,
                                              InlineContext Stage) -> InlineAdvisor * {
            // The early inliner must leave the same code, whatever the module has been through.
            if (Stage.Pass == InlinePass::EarlyInliner)
                return new DefaultInlineAdvisor(M, PerFunction, Limits, Stage);
            return new Advisor(M, PerFunction, Limits, Stage);
        });
    });
}

void restrainLinkTimeInlining(Module &M) {
    constexpr StringLiteral FrameLimit = "inline-max-stacksize";
    for (Function &F : M) {
        if (F.isDeclaration())
            continue;
        if (F.hasProfileData() && !F.hasFnAttribute(FrameLimit))
            F.addFnAttr(FrameLimit, std::to_string(frameAllowance(F)));
        // A promoted call would get it whatever its target features are.
        if (F.hasFnAttribute(Attribute::AlwaysInline)) {
            F.removeFnAttr(Attribute::AlwaysInline);
            F.addFnAttr(Attribute::InlineHint);
        }
    }
}

} // namespace cobra
