#include "llvm-pass/Instrument.h"

#include "llvm-pass/EmbedRuntime.h"
#include "llvm-pass/Filter.h"
#include "llvm-pass/FunctionTags.h"
#include "llvm-pass/InsertProbes.h"
#include "llvm-pass/LoopCounters.h"
#include "llvm-pass/LowerProbes.h"
#include "llvm-pass/Names.h"
#include "llvm-pass/Placeholders.h"
#include "llvm-pass/UnitWriter.h"

using namespace llvm;

namespace cobra {

static FunctionAnalysisManager &functionAnalyses(Module &M, ModuleAnalysisManager &Analyses) {
    return Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
}

void instrument(Module &M, ModuleAnalysisManager &Analyses, OptimizationLevel Level,
                const Options &Given) {
    PreparedModule Prepared =
        prepare(M, Analyses, Level, [&](const Function &F) { return isChosen(F, Given); });
    if (Prepared.Counted.empty())
        return;
    FunctionAnalysisManager &PerFunction = functionAnalyses(M, Analyses);
    std::string Path = unitPath(M);
    UnitWriter Unit(M);
    NextSlots Next;
    for (auto [F, BodyHash] : Prepared.Counted) {
        Shape Form(*F, PerFunction.getResult<TargetLibraryAnalysis>(*F));
        PathPlan Plan(Form, PerFunction.getResult<BlockFrequencyAnalysis>(*F));
        Unit.add(Plan, BodyHash);
        PerFunction.invalidate(*F, PreservedAnalyses::none());
        insertProbes(Plan, Next);
        noteFunctionId(*F, functionId(*F, Path));
    }
    Expected<std::vector<uint8_t>> Description = Unit.encode(Prepared.Sources);
    if (Description)
        defineUnit(M, *Description, Given.Folder);
    else
        M.getContext().emitError("cobra: " + M.getSourceFileName() + ": " +
                                 toString(Description.takeError()));
}

bool finishInstrumenting(Module &M, ModuleAnalysisManager &Analyses, const Options &Given) {
    if (!awaitsRuntime(M))
        return false;
    FunctionAnalysisManager &PerFunction = functionAnalyses(M, Analyses);
    RuntimeCalls Runtime(M);
    for (Function &F : M) {
        if (F.isDeclaration())
            continue;
        if (!F.hasOptNone())
            countLoopsInRegisters(F, PerFunction);
        PerFunction.invalidate(F, PreservedAnalyses::none());
        lowerProbes(F, Runtime);
        tagFunction(F);
    }
    erasePlaceholders(M);
    Runtime.dropUnused();
    if (Given.EmbedsRuntime)
        embedRuntime(M);
    return true;
}

} // namespace cobra
