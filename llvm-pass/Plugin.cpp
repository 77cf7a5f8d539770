// Hooks COBRA into clang's pipeline.
#include "llvm-pass/feedback/Feedback.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/instrument/Contexts.h"
#include "llvm-pass/instrument/Instrument.h"
#include "llvm-pass/relink/Hooks.h"
#include "llvm-pass/optimise/Pipeline.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace cobra {
namespace {

// The pipeline may meet a module again: with fat LTO objects, or with the plugin given to lld.
constexpr StringLiteral SeenFlag = "cobra.seen";

struct EarlyPass : PassInfoMixin<EarlyPass> {
    OptimizationLevel Level;

    explicit EarlyPass(OptimizationLevel Level) : Level(Level) {}
    static bool isRequired() { return true; }

    PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) const {
        if (M.getModuleFlag(SeenFlag))
            return PreservedAnalyses::all();
        M.addModuleFlag(Module::Max, SeenFlag, 1);
        Options Given = Options::fromCommandLine();
        if (Given.Profile.empty() && isAdaptive())
            return PreservedAnalyses::all();
        noteContextNames(M);
        (Given.Profile.empty() ? instrument : annotate)(M, Analyses, Level, Given);
        return PreservedAnalyses::none();
    }
};

struct LatePass : PassInfoMixin<LatePass> {
    static bool isRequired() { return true; }

    static PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
        return finishInstrumenting(M, Analyses, Options::fromCommandLine())
                   ? PreservedAnalyses::none()
                   : PreservedAnalyses::all();
    }
};

struct ContextsPass : PassInfoMixin<ContextsPass> {
    static bool isRequired() { return true; }

    static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
        return finishContexts(M) ? PreservedAnalyses::none() : PreservedAnalyses::all();
    }
};

} // namespace

static void registerPasses(PassBuilder &Builder) {
    Builder.registerPipelineEarlySimplificationEPCallback(
        [](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
            Passes.addPass(EarlyPass(Level));
        });
    registerTransforms(Builder);
    // After inlining and the splitting of coroutines, and before the vectoriser.
    Builder.registerOptimizerEarlyEPCallback(
        [](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
            if (Level != OptimizationLevel::O0)
                Passes.addPass(LatePass());
        });
    Builder.registerOptimizerLastEPCallback(
        [](ModulePassManager &Passes, OptimizationLevel, auto...) { Passes.addPass(LatePass()); });
    Builder.registerOptimizerLastEPCallback([](ModulePassManager &Passes, OptimizationLevel,
                                               auto...) { Passes.addPass(ContextsPass()); });
    registerAdaptive(Builder);
    // For tests, through opt.
    Builder.registerPipelineParsingCallback(
        [](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
            if (Name == "cobra-early")
                Passes.addPass(EarlyPass(OptimizationLevel::O0));
            else if (Name == "cobra-late")
                Passes.addPass(LatePass());
            return Name == "cobra-early" || Name == "cobra-late";
        });
}

} // namespace cobra

extern "C" __attribute__((visibility("default"))) PassPluginLibraryInfo llvmGetPassPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "cobra", COBRA_VERSION, cobra::registerPasses};
}
