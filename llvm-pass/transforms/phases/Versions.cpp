#include "llvm-pass/transforms/phases/Versions.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Cloning.h"
#include "llvm-pass/optimise/Pipeline.h"
#include "llvm-pass/transforms/Remarks.h"
#include "llvm-pass/feedback/Scramble.h"
#include "llvm-pass/transforms/phases/LoopBoundary.h"
#include "llvm-pass/transforms/phases/VersionedLoop.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace cobra {

struct PhaseVersions::Pending {
    const PlannedRegion *Region;
    Border General;
    std::vector<std::pair<Function *, Border>> Versions;
};

PhaseVersions::PhaseVersions(const PreparedModule &Prepared, const WeightContext &Context,
                             FunctionAnalysisManager &Analyses)
    : Context(Context), Analyses(Analyses),
      Regions(planRegions(Prepared, Context.Trained, Context.Summary, Analyses)) {
    for (auto [F, BodyHash] : Prepared.Counted)
        BodyHashes[F] = BodyHash;
    for (const PlannedRegion &Region : Regions)
        for (unsigned Number : seq<unsigned>(Region.Versions.size()))
            copyCallees(Region, Number);
}

const Stretch &PhaseVersions::stretchOf(const PlannedVersion &Version) {
    return Stretches.try_emplace(Version.Phases, Context.Trained, Version.Phases).first->second;
}

void PhaseVersions::weigh(Function &Copy, const Shape &Original, const PlannedVersion &Version) {
    const Stretch &During = stretchOf(Version);
    Records Found = During.Trained.exactRecordsFor(Original, BodyHashes.lookup(&Original.F));
    Shape Form(Copy, Analyses);
    if (Found.empty() || Form.Sites.size() != Original.Sites.size())
        return;
    Counts Known = Counts::sum(Found);
    if (std::optional<Scrambler> Noise = Scrambler::of(Copy))
        Noise->scramble(Known);
    setWeights(Form, Known, {During.Trained, Context.Summary, Context.IsPartial});
    applyEvidence(During.evidence(Form, Known, Found, Context.Summary));
    Analyses.invalidate(Copy, PreservedAnalyses::none());
}

static void redirectCalls(Function &F, const DenseMap<Function *, Function *> &Copies) {
    for (Instruction &I : instructions(F))
        if (auto *Call = dyn_cast<CallBase>(&I))
            if (Function *Copy = Copies.lookup(Call->getCalledFunction()))
                Call->setCalledFunction(Copy);
}

static std::string versionName(const Function &F, unsigned Number) {
    return (GlobalValue::dropLLVMManglingEscape(F.getName()) + ".version" + Twine(Number + 1))
        .str();
}

void PhaseVersions::copyCallees(const PlannedRegion &Region, unsigned Number) {
    const PlannedVersion &Version = Region.Versions[Number];
    auto &Copies = Callees[&Version];
    for (Function *Callee : Region.Callees) {
        Function *Copy = Copies[Callee] = cloneFunction(*Callee, versionName(*Callee, Number));
        weigh(*Copy, Shape(*Callee, Analyses), Version);
    }
    for (Function *Copy : make_second_range(Copies))
        redirectCalls(*Copy, Copies);
}

PhaseVersions::Pending PhaseVersions::copyLoop(const Shape &Form, const PlannedRegion &Region) {
    const Loop &L = *Analyses.getResult<LoopAnalysis>(Form.F).getLoopFor(Region.Header);
    Pending Result = {&Region, Border(L), {}};
    for (auto [Number, Version] : enumerate(Region.Versions)) {
        ValueToValueMapTy Map;
        Function *Copy = cloneAsScratch(Form.F, Map, versionName(Form.F, Number));
        Result.Versions.emplace_back(Copy, Result.General.in(Map));
        weigh(*Copy, Form, Version);
        redirectCalls(*Copy, Callees[&Version]);
    }
    return Result;
}

static std::string describe(const PlannedRegion &Region) {
    std::string Text = "gave the loop versions that differ in " + Region.Reason;
    for (auto [Number, Version] : enumerate(Region.Versions)) {
        Text += (Number ? "; " : ": ") + utostr(Number + 1) + " for ";
        Text += Version.Phases.empty()       ? "all phases"
                : Version.Phases.size() == 1 ? "phase "
                                             : "phases ";
        Text += join(map_range(Version.Phases, [](uint32_t Id) { return utostr(Id); }), ", ");
    }
    return Text;
}

void PhaseVersions::annotate(const Shape &Form, function_ref<void()> AnnotateGeneral) {
    Function &F = Form.F;
    SmallVector<const PlannedRegion *> Own;
    for (const PlannedRegion &Region : Regions)
        if (Region.Home == &F)
            Own.push_back(&Region);
    for (const PlannedRegion *Region : Own) {
        auto &Loops = Analyses.getResult<LoopAnalysis>(F);
        formLCSSARecursively(*Loops.getLoopFor(Region->Header),
                             Analyses.getResult<DominatorTreeAnalysis>(F), &Loops, nullptr);
    }
    std::vector<Pending> Copied;
    for (const PlannedRegion *Region : Own)
        Copied.push_back(copyLoop(Form, *Region));
    AnnotateGeneral();
    install(F, Copied);
}

// All loops are brought in before any gets its gate, which would move the borders of the others.
void PhaseVersions::install(Function &F, ArrayRef<Pending> Copied) {
    std::vector<VersionedLoop> Ready;
    for (const Pending &Each : Copied) {
        Analyses.invalidate(F, PreservedAnalyses::none());
        const Loop *General = Each.General.loop(Analyses);
        if (!General ||
            !all_of(Each.Versions, [&](const auto &Copy) { return Copy.second.loop(Analyses); })) {
            reportMissed(Transform::Phases, F.getEntryBlock().front(),
                         "no versions of a loop: another transform has changed its ways in or out");
            continue;
        }
        reportDone(Transform::Phases, *General->getHeader()->getTerminator(),
                   describe(*Each.Region));
        VersionedLoop &New = Ready.emplace_back(*General, Analyses);
        for (auto [Copy, Version] : zip(Each.Versions, Each.Region->Versions))
            New.add(Copy.second.bringTo(Each.General, Analyses), Version.Share);
    }
    for (VersionedLoop &Each : Ready)
        Each.addGate();
    for (const Pending &Each : Copied) {
        for (Function *Copy : make_first_range(Each.Versions)) {
            Analyses.clear(*Copy, Copy->getName());
            Copy->eraseFromParent();
        }
    }
    if (!Copied.empty())
        Analyses.invalidate(F, PreservedAnalyses::none());
}

} // namespace cobra
