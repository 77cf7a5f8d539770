#include "llvm-pass/optimise/ControlFlow.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"
#include "llvm-pass/ir/Options.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/transforms/Dispatch.h"
#include "llvm-pass/transforms/Remarks.h"
#include "llvm-pass/transforms/Unrolling.h"
#include "llvm-pass/optimise/layout/Choices.h"
#include "llvm-pass/transforms/Layout.h"
#include "llvm-pass/transforms/paths/Correlation.h"
#include "llvm-pass/transforms/paths/Peeling.h"
#include "llvm-pass/transforms/runs/Patterns.h"
#include "llvm-pass/transforms/selects/Branching.h"
#include "llvm-pass/transforms/selects/IfConversion.h"
#include "llvm-pass/transforms/selects/Predictability.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cobra {
namespace {

// Runs one transform on the functions that were trained and are built for speed.
struct TransformPass : PassInfoMixin<TransformPass> {
    Transform Kind;
    bool (*Apply)(Function &, FunctionAnalysisManager &);

    PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) const {
        bool Applies =
            isOn(Kind) && (Kind == Transform::Dispatch || (F.hasProfileData() && !F.hasOptSize()));
        return Applies && Apply(F, Analyses) ? PreservedAnalyses::none() : PreservedAnalyses::all();
    }
};

struct LayoutPass : PassInfoMixin<LayoutPass> {
    static PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
        if (isOn(Transform::Layout)) {
            auto &PerFunction = Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M);
            orderFunctions(M, PerFunction.getManager());
            reportLayoutChoices(M);
        }
        return PreservedAnalyses::all();
    }
};

} // namespace

void reshapeByPaths(const Evidence &Given) {
    if (isOn(Transform::Selects))
        notePredictability(Given);
    const Function &F = Given.Form.F;
    bool IsHot = isEager() || Given.Summary.isHotCount(*max_element(Given.Known.Blocks));
    if (Given.Exact.empty() || !IsHot)
        return;
    CountedRuns Runs(Given);
    std::vector<Pattern> Patterns = findPatterns(F, Runs);
    PathFlow Flow(Given);
    if (isOn(Transform::Trips))
        peelFirstTrips(Given, Flow);
    if (isOn(Transform::Paths))
        duplicateCorrelatedPaths(Given, Flow);
    if (isOn(Transform::Runs) && !Patterns.empty()) {
        unrollAlong(Patterns);
        EliminateUnreachableBlocks(Given.Form.F);
    }
}

static bool chooseBranchesAndSelects(Function &F, FunctionAnalysisManager &Analyses) {
    // Under ThinLTO the vectoriser has yet to meet a loop's pragma.
    const LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
    if (!all_of(F, [&](const BasicBlock &Block) { return mayTransform(Block, Loops); }))
        return false;
    bool Changed = branchOnRegularSelects(F);
    return convertUnpredictableBranches(F) || Changed;
}

static void addUnrolling(ModulePassManager &Passes) {
    Passes.addPass(
        createModuleToFunctionPassAdaptor(TransformPass{{}, Transform::Trips, unrollByTrips}));
}

// These shapes suit the processor and not the optimiser, which would undo them.
static void addLastPasses(ModulePassManager &Passes) {
    FunctionPassManager Last;
    Last.addPass(TransformPass{{}, Transform::Selects, chooseBranchesAndSelects});
    Last.addPass(TransformPass{{}, Transform::Dispatch, threadDispatch});
    Passes.addPass(createModuleToFunctionPassAdaptor(std::move(Last)));
    Passes.addPass(LayoutPass());
}

static bool optimises(OptimizationLevel Level) {
    return Level != OptimizationLevel::O0 && !Options::fromCommandLine().Profile.empty();
}

void registerControlFlow(PassBuilder &Builder) {
    Builder.registerOptimizerEarlyEPCallback(
        [](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
            if (optimises(Level))
                addUnrolling(Passes);
        });
    Builder.registerOptimizerLastEPCallback(
        [](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
            if (optimises(Level))
                addLastPasses(Passes);
        });
    // For tests, through opt.
    Builder.registerPipelineParsingCallback(
        [](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
            if (Name != "cobra-control-flow")
                return false;
            addUnrolling(Passes);
            addLastPasses(Passes);
            return true;
        });
}

} // namespace cobra
