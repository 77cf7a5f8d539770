#include "llvm-pass/feedback/Feedback.h"

#include "llvm-pass/feedback/CarryOver.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Filter.h"
#include "llvm-pass/ir/Instructions.h"
#include "llvm-pass/ir/Names.h"
#include "llvm-pass/feedback/Annotate.h"
#include "llvm-pass/ir/CallPromotion.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/optimise/Pipeline.h"
#include "llvm-pass/feedback/Scramble.h"
#include "llvm-pass/transforms/phases/Versions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"

using namespace llvm;

namespace cobra {

constexpr const char *RemarkName = "cobra";

static Metadata *summaryNode(const cobra_summary &Whole, LLVMContext &Context) {
    SummaryEntryVector Cutoffs;
    for (const cobra_cutoff &Each : Whole.cutoffs)
        Cutoffs.emplace_back(Each.parts_per_million, Each.least, Each.count);
    return ProfileSummary(ProfileSummary::PSK_Instr, Cutoffs, Whole.total,
                          std::max(Whole.most_entries, Whole.most_branches), Whole.most_branches,
                          Whole.most_entries, Whole.count_count, Whole.function_count)
        .getMD(Context);
}

// Written directly, since -Werror would make a diagnostic of clang's fatal.
static void reportStale(Module &M, const SetVector<StringRef> &Changed, size_t FunctionCount,
                        StalePolicy Policy) {
    if (Changed.empty() || Policy == StalePolicy::Ignore)
        return;
    std::string Message =
        (Twine(Changed.size()) + " of " + Twine(FunctionCount) +
         (FunctionCount == 1 ? " function" : " functions") + " changed since training (" +
         join(map_range(Changed, shortName), ", ") + "); train again to optimise " +
         (Changed.size() == 1 ? "it" : "them") + " fully")
            .str();
    if (Policy == StalePolicy::Error)
        M.getContext().emitError(M.getSourceFileName() + ": " + Message);
    else
        errs() << M.getSourceFileName() + ": warning: " + Message + "\n";
}

static void remark(Function &F, const Counts &Known, bool IsCarriedOver) {
    OptimizationRemarkEmitter(&F, nullptr).emit([&] {
        return OptimizationRemark(RemarkName, "Annotated", &F)
               << shortName(F.getName()) << ": " << ore::NV("Entries", Known.Entries)
               << " entries in training"
               << (IsCarriedOver ? "; counts carried over from a different body" : "");
    });
}

static void annotateFunction(const Shape &Form, const Records &Found, const WeightContext &Context,
                             const Stalls &Stalled) {
    const cobra_function &Trained = *Found.front()->function;
    std::optional<Counts> Known = Counts::sum(Found);
    // Sampling can miss a function that is entered seldom, however long its loop runs, and never
    // sees one that it cannot copy.
    if (Found.front()->is_estimate && !Known->hasRun() &&
        (Trained.loop_count || !canCloneBody(Form.F)))
        return;
    bool IsExact = shapeKey(Trained) == shapeKey(Form.describe());
    if (!IsExact && Known->hasRun())
        Known = carryOver(Trained, *Known, Form);
    else if (!IsExact)
        Known = Counts(Form.describe());
    if (!Known)
        return;
    if (std::optional<Scrambler> Noise = Scrambler::of(Form.F))
        Noise->scramble(*Known);
    setWeights(Form, *Known, Context);
    remark(Form.F, *Known, !IsExact);
    if (!Form.F.hasOptNone() && !Form.F.hasOptSize())
        applyEvidence({Form, *Known, IsExact ? ArrayRef(Found) : ArrayRef<const cobra_record *>(),
                       Context.Trained.facts(), Stalled, Context.Trained, Context.Summary});
}

static void annotateModule(Module &M, ModuleAnalysisManager &Analyses,
                           const PreparedModule &Prepared, const Training &Trained,
                           const Options &Given) {
    M.setProfileSummary(summaryNode(Trained.summary(), M.getContext()), ProfileSummary::PSK_Instr);
    // LLVM never invalidates this analysis, and an earlier pass may have made it.
    ProfileSummaryInfo &Summary = Analyses.getResult<ProfileSummaryAnalysis>(M);
    Summary.refresh();
    auto &PerFunction = Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    SetVector<StringRef> Edited;
    for (const SourceFunction &Source : Prepared.Sources)
        if (Trained.hasChanged(Source))
            Edited.insert(Source.Name);
    Stalls Stalled(Trained);
    WeightContext Context = {Trained, Summary, Given.IsPartial};
    PreparedModule None;
    PhaseVersions Versions(Given.VersionsByPhase ? Prepared : None, Context, PerFunction);
    for (auto [F, BodyHash] : Prepared.Counted) {
        Shape Form(*F, PerFunction);
        Records Found = Trained.recordsFor(Form, BodyHash);
        if (!Found.empty())
            Versions.annotate(Form, [&] { annotateFunction(Form, Found, Context, Stalled); });
    }
    reportStale(M, Edited, Prepared.Sources.size(), Given.Stale);
}

void annotate(Module &M, ModuleAnalysisManager &Analyses, OptimizationLevel Level,
              const Options &Given) {
    Expected<Training> Trained = Training::load(Given.Profile, M);
    if (!Trained)
        return M.getContext().emitError("cobra: " + toString(Trained.takeError()));
    if (!Trained->knowsFile())
        return;
    // Without debug information a header cannot be told, so training's choice has to stand.
    Options WithoutLines = Given;
    if (Trained->leftOutAny())
        WithoutLines.Include.clear();
    PreparedModule Prepared = prepare(M, Analyses, Level, [&](const Function &F) {
        return !Trained->leftOut(F) && isChosen(F, F.getSubprogram() ? Given : WithoutLines);
    });
    annotateModule(M, Analyses, Prepared, *Trained, Given);
    Analyses.invalidate(M, PreservedAnalyses::none());
    if (Level != OptimizationLevel::O0)
        promoteCalls(M, Analyses);
}

} // namespace cobra
