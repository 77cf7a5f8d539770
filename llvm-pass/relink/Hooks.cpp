#include "llvm-pass/relink/Hooks.h"

#include "llvm-pass/relink/Gather.h"
#include "llvm-pass/relink/Polls.h"
#include "llvm-pass/relink/Regions.h"
#include "llvm-pass/relink/Seal.h"

#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace cobra {
namespace {

cl::opt<bool> Adaptive("cobra-adaptive", cl::desc("Let the program be re-linked while it runs"));
cl::opt<std::string> PlanFile("cobra-relink", cl::desc("Compile the version that this file plans"));

// With fat LTO objects the pipeline meets a module twice.
constexpr StringLiteral DoneFlag = "cobra.adaptive";

struct AdaptivePass : PassInfoMixin<AdaptivePass> {
    static bool isRequired() { return true; }

    static PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
        if (M.getModuleFlag(DoneFlag))
            return PreservedAnalyses::all();
        M.addModuleFlag(Module::Max, DoneFlag, 1);
        makeAdaptive(M, Analyses, Options::fromCommandLine());
        return PreservedAnalyses::none();
    }
};

template <void (*...Steps)(Module &, const Plan &)>
struct VersionPass : PassInfoMixin<VersionPass<Steps...>> {
    static bool isRequired() { return true; }

    static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
        Plan Asked = Plan::read(PlanFile);
        (Steps(M, Asked), ...);
        return PreservedAnalyses::none();
    }
};

struct DropPollsPass : PassInfoMixin<DropPollsPass> {
    static PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
        auto &PerFunction = Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
        uint64_t Fewest = Plan::read(PlanFile).ShortLoopEntries;
        for (Function &F : M)
            if (F.getEntryCount())
                dropPolls(F, Fewest, PerFunction);
        return PreservedAnalyses::none();
    }
};

} // namespace

bool isAdaptive() {
    return Adaptive;
}

bool isVersion() {
    return !PlanFile.empty();
}

template <typename Pass>
constexpr auto addPass = [](ModulePassManager &Passes, auto...) { Passes.addPass(Pass()); };

void registerAdaptive(PassBuilder &Builder) {
    if (Adaptive)
        Builder.registerOptimizerEarlyEPCallback(addPass<AdaptivePass>);
    if (PlanFile.empty())
        return;
    Builder.registerPipelineStartEPCallback(addPass<VersionPass<gatherRegions, surveyVersion>>);
    Builder.registerPipelineEarlySimplificationEPCallback(addPass<VersionPass<keepBeatsWhole>>);
    Builder.registerPipelineEarlySimplificationEPCallback(addPass<DropPollsPass>);
    Builder.registerOptimizerLastEPCallback(addPass<VersionPass<sealVersion>>);
}

} // namespace cobra
