#include "llvm-pass/optimise/Pipeline.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Options.h"
#include "llvm-pass/ir/CallPromotion.h"
#include "llvm-pass/ir/Inlining.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/optimise/ControlFlow.h"
#include "llvm-pass/transforms/Remarks.h"
#include "llvm-pass/transforms/prefetch/Prefetch.h"
#include "llvm-pass/transforms/values/ValueNotes.h"
#include "llvm-pass/transforms/values/Values.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Instrumentation/PGOInstrumentation.h"

using namespace llvm;

namespace cobra {

static bool isSizedCall(const Instruction &I) {
    return isa<CallInst>(I) && I.hasMetadata(LLVMContext::MD_prof) && hasSizeProfile(I);
}

namespace {

// LLVM's pass computes block frequencies before it looks for work, and this hook fires often.
struct MemorySizePass : PassInfoMixin<MemorySizePass> {
    static PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
        bool HasWork = any_of(instructions(F), isSizedCall);
        return HasWork ? PGOMemOPSizeOpt().run(F, Analyses) : PreservedAnalyses::all();
    }
};

struct AfterInliningPass : PassInfoMixin<AfterInliningPass> {
    static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
        if (!M.getProfileSummary(/*IsCS=*/false))
            return PreservedAnalyses::all();
        bindPromotedCalls(M);
        restrainLinkTimeInlining(M);
        return PreservedAnalyses::none();
    }
};

} // namespace

void applyEvidence(const Evidence &Given) {
    if (hasNoTransforms(Given.Form.F))
        return;
    noteStalls(Given);
    noteValues(Given);
    reshapeByPaths(Given); // last, since it changes the graph
}

static bool usesProfile() {
    return !Options::fromCommandLine().Profile.empty();
}

void registerTransforms(PassBuilder &Builder) {
    Builder.registerPeepholeEPCallback([](FunctionPassManager &Passes, OptimizationLevel) {
        if (usesProfile())
            Passes.addPass(MemorySizePass());
    });
    registerPrefetching(Builder);
    registerValues(Builder);
    registerControlFlow(Builder);
    if (!usesProfile())
        return;
    Builder.registerAnalysisRegistrationCallback(registerInlineAdvisor);
    Builder.registerOptimizerLastEPCallback([](ModulePassManager &Passes, OptimizationLevel,
                                               auto...) { Passes.addPass(AfterInliningPass()); });
}

} // namespace cobra
