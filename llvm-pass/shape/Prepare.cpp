#include "llvm-pass/shape/Prepare.h"

#include "llvm-pass/ir/Inlining.h"
#include "llvm-pass/ir/Instructions.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/ir/Names.h"
#include "llvm-pass/shape/Hashing.h"
#include "llvm-pass/shape/Resolvers.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/IPO/CalledValuePropagation.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/IPO/GlobalOpt.h"
#include "llvm/Transforms/IPO/Inliner.h"
#include "llvm/Transforms/IPO/SCCP.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Mem2Reg.h"

using namespace llvm;

namespace cobra {

// Those of clang's own PGO, so that the passes downstream meet the code that they are tuned for.
constexpr int InlineThreshold = 75, HintThreshold = 325;

// Marks a call that is kept from being inlined only while the module is prepared.
constexpr StringLiteral BorderAttribute = "cobra-border";

static bool canCount(const Function &F) {
    return !F.hasFnAttribute(Attribute::Naked) && !F.hasFnAttribute(Attribute::NoProfile) &&
           !F.hasFnAttribute(Attribute::SkipProfile);
}

constexpr StringLiteral HomeKind = "cobra.home";

// Inlining across the border would count what was excluded, or hide what was included. A call that
// is a hazard is left to LLVM's own inliner, which decides as in a plain build.
static void closeBorders(Module &M, const StringMap<uint32_t> &Chosen) {
    for (Function &F : M) {
        for (Instruction &I : instructions(F)) {
            auto *Call = dyn_cast<CallBase>(&I);
            Function *Callee = Call ? Call->getCalledFunction() : nullptr;
            if (!Callee || Callee->isDeclaration() || Call->isNoInline() ||
                Call->hasFnAttr(Attribute::AlwaysInline))
                continue;
            Call->setMetadata(
                HomeKind, MDNode::get(M.getContext(), MDString::get(M.getContext(), F.getName())));
            if (Chosen.count(F.getName()) == Chosen.count(Callee->getName()) &&
                haveSameTarget(F, *Callee) && !swellsFrame(*Call, *Callee))
                continue;
            Call->addFnAttr(Attribute::NoInline);
            Call->addFnAttr(Attribute::get(M.getContext(), BorderAttribute));
        }
    }
}

static void openBorders(Function &F) {
    for (Instruction &I : instructions(F)) {
        auto *Call = dyn_cast<CallBase>(&I);
        if (const MDNode *Home = Call ? Call->getMetadata(HomeKind) : nullptr) {
            if (cast<MDString>(Home->getOperand(0))->getString() != F.getName())
                Call->addFnAttr(Attribute::get(F.getContext(), WasMoved));
            Call->setMetadata(HomeKind, nullptr);
        }
        if (Call && Call->hasFnAttr(BorderAttribute)) {
            Call->removeFnAttr(Attribute::NoInline);
            Call->removeAttributeAtIndex(AttributeList::FunctionIndex, BorderAttribute);
        }
    }
}

static SimplifyCFGPass simplifyCfg() {
    return {SimplifyCFGOptions().convertSwitchRangeToICmp(true)};
}

static ModuleInlinerWrapperPass earlyInliner(OptimizationLevel Level) {
    InlineParams Limits;
    Limits.DefaultThreshold = InlineThreshold;
    Limits.HintThreshold = Level.isOptimizingForSize() ? InlineThreshold : HintThreshold;
    Limits.EnableDeferral = false;
    ModuleInlinerWrapperPass Inliner(Limits, /*MandatoryFirst=*/true,
                                     {ThinOrFullLTOPhase::None, InlinePass::EarlyInliner});
    FunctionPassManager Tidy;
    Tidy.addPass(SROAPass(SROAOptions::ModifyCFG));
    Tidy.addPass(EarlyCSEPass());
    Tidy.addPass(simplifyCfg());
    Tidy.addPass(InstCombinePass());
    Inliner.getPM().addPass(
        createCGSCCToFunctionPassAdaptor(std::move(Tidy), /*EagerlyInvalidate=*/true));
    return Inliner;
}

static void simplify(Module &M, ModuleAnalysisManager &Analyses, OptimizationLevel Level) {
    FunctionPassManager Tidy;
    Tidy.addPass(PromotePass());
    Tidy.addPass(InstCombinePass());
    Tidy.addPass(simplifyCfg());
    ModulePassManager Passes;
    Passes.addPass(IPSCCPPass(IPSCCPOptions(/*AllowFuncSpec=*/false)));
    Passes.addPass(CalledValuePropagationPass());
    Passes.addPass(GlobalOptPass());
    Passes.addPass(createModuleToFunctionPassAdaptor(std::move(Tidy), /*EagerlyInvalidate=*/true));
    Passes.addPass(earlyInliner(Level));
    Passes.addPass(GlobalDCEPass());
    Passes.run(M, Analyses);
}

static void splitForProbes(Function &F) {
    SplitIndirectBrCriticalEdges(F, /*IgnoreBlocksWithoutPHI=*/false);
    SmallVector<Instruction *> Reentries;
    for (Instruction &I : instructions(F))
        if (isReentryPoint(I))
            Reentries.push_back(&I);
    for (Instruction *I : Reentries)
        I->getParent()->splitBasicBlock(I);
}

PreparedModule prepare(Module &M, ModuleAnalysisManager &Analyses, OptimizationLevel Level,
                       function_ref<bool(const Function &)> IsChosen) {
    PreparedModule Result;
    readNoTransformsAttribute(M);
    markUniqueAssembly(M);
    SetVector<Function *> Early = isolateResolvers(M);
    StringMap<uint32_t> Chosen;
    for (Function &F : M) {
        if (F.isDeclaration())
            continue;
        uint32_t BodyHash = COBRA_UNCOUNTED_HASH;
        if (canCount(F) && !Early.contains(&F) && IsChosen(F))
            Chosen[F.getName()] = BodyHash = hashBody(F);
        Result.Sources.push_back(
            {linkerName(F).str(), nameHash(F), BodyHash, linkageOf(F) == COBRA_LINKAGE_SHARED});
    }

    // Simplifying may give a function the name of its alias, so the hash travels with it.
    unsigned HashKind = M.getContext().getMDKindID("cobra.body");
    for (auto &[Name, BodyHash] : Chosen) {
        Constant *Hash = ConstantInt::get(Type::getInt32Ty(M.getContext()), BodyHash);
        M.getFunction(Name)->setMetadata(
            HashKind, MDNode::get(M.getContext(), ConstantAsMetadata::get(Hash)));
    }
    if (Level != OptimizationLevel::O0 && !Chosen.empty()) {
        closeBorders(M, Chosen);
        Analyses.invalidate(M, PreservedAnalyses::none());
        simplify(M, Analyses, Level);
    }
    extendNoTransformsToCallees(M);
    for (Function &F : M) {
        openBorders(F);
        MDNode *Hash = F.getMetadata(HashKind);
        F.setMetadata(HashKind, nullptr);
        if (!Hash || F.isDeclaration())
            continue;
        splitForProbes(F);
        auto BodyHash = mdconst::extract<ConstantInt>(Hash->getOperand(0))->getZExtValue();
        Result.Counted.push_back({&F, static_cast<uint32_t>(BodyHash)});
    }
    Analyses.invalidate(M, PreservedAnalyses::none());
    return Result;
}

} // namespace cobra
