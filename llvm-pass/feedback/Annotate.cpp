#include "llvm-pass/feedback/Annotate.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Inlining.h"
#include "llvm-pass/ir/Instructions.h"
#include "llvm-pass/ir/Names.h"
#include "llvm-pass/ir/Options.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/Dominators.h"
#include "llvm/ProfileData/InstrProf.h"

using namespace llvm;

namespace cobra {

// As many as LLVM's promotion passes look at.
constexpr uint32_t MostTargets = 3, MostSizes = 4;

// LLVM multiplies counts by percentages, and reads the largest count as none.
constexpr uint64_t LargestCount = uint64_t{1} << 56;

// Under -fcobra-partial, ways that never ran get at most this fraction of their branch.
constexpr uint64_t UntrainedFraction = 4;

namespace {

struct WeightContext {
    const Training &Trained;
    const ProfileSummaryInfo &Summary;
    bool IsPartial; // what never ran is not cold
};

} // namespace

static uint64_t scaled(uint64_t Count, double Factor) {
    return uint64_t(std::min(double(Count) * Factor + 0.5, double(LargestCount)));
}

static uint64_t untrainedWeight(ArrayRef<uint64_t> Ways, const WeightContext &Context) {
    uint64_t Most = *max_element(Ways), Untrained = count(Ways, 0);
    if (!Most || !Untrained || !Context.IsPartial)
        return 0;
    uint64_t Lukewarm =
        SaturatingMultiplyAdd<uint64_t>(Context.Summary.getColdCountThreshold(), 2, 2);
    return std::clamp<uint64_t>(Most / (UntrainedFraction * Untrained), 1, Lukewarm);
}

static void setBranchWeights(Instruction &I, MutableArrayRef<uint64_t> Ways,
                             const WeightContext &Context) {
    uint64_t Most = *max_element(Ways);
    if (!Most)
        return;
    std::replace(Ways.begin(), Ways.end(), uint64_t{0}, untrainedWeight(Ways, Context));
    setBranchCounts(I, Ways, Most);
}

// A loop is left no more often than it is entered, so an untrained exit must not shorten it.
static DenseMap<uint32_t, uint64_t> boundsOfExits(const Shape &Form, const Counts &Known) {
    DominatorTree Dominators(Form.F);
    LoopInfo Loops(Dominators);
    DenseMap<const Loop *, uint64_t> Entries;
    for (uint32_t Node : Form.nodes())
        for (uint32_t Edge : Form.edgesOf(Node))
            if (const Loop *To = Loops.getLoopFor(Form.Blocks[Form.Target[Edge]]);
                To && !To->contains(Form.Blocks[Node]))
                Entries[To] = SaturatingAdd(Entries[To], Known.Edges[Edge]);
    DenseMap<uint32_t, uint64_t> Bounds;
    for (uint32_t Node : Form.nodes())
        for (uint32_t Edge : Form.edgesOf(Node))
            if (const Loop *From = Loops.getLoopFor(Form.Blocks[Node]);
                From && !From->contains(Form.Blocks[Form.Target[Edge]]))
                Bounds[Edge] = std::max<uint64_t>(1, Entries.lookup(From));
    return Bounds;
}

static void weighBranches(const Shape &Form, const Counts &Known, const WeightContext &Context) {
    DenseMap<uint32_t, uint64_t> Bounds;
    if (Context.IsPartial)
        Bounds = boundsOfExits(Form, Known);
    for (uint32_t Node : Form.nodes()) {
        Instruction &Terminator = *Form.Blocks[Node]->getTerminator();
        if (Form.edgesOf(Node).size() < 2)
            continue;
        SmallVector<uint64_t> Ways(Terminator.getNumSuccessors());
        for (uint32_t Edge : Form.edgesOf(Node))
            Ways[Form.SuccessorIndex[Edge]] = Known.Edges[Edge];
        // The way that a coroutine takes to suspend has no edge, and comes before every other.
        if (std::optional<unsigned> Suspending = suspendingSuccessor(Terminator))
            Ways[*Suspending] = Known.Blocks[Node];
        uint64_t Floor = untrainedWeight(Ways, Context);
        for (uint32_t Edge : Form.edgesOf(Node))
            if (Floor && !Known.Edges[Edge] && Bounds.count(Edge))
                Ways[Form.SuccessorIndex[Edge]] = std::min(Floor, Bounds.lookup(Edge));
        setBranchWeights(Terminator, Ways, Context);
    }
}

// Samples give shares. The exact count of the block turns them into counts.
static void setValueProfile(Instruction &I, const SiteCounts &Site, InstrProfValueKind Kind,
                            const Training &Trained) {
    bool IsCall = Kind == IPVK_IndirectCallTarget;
    uint64_t Executions = std::min(Site.Executions, LargestCount), Left = Executions;
    std::map<uint64_t, uint64_t> Merged;
    for (auto [Value, Weight] : Site.Weights) {
        uint64_t Key = IsCall ? Trained.targetHash(Value) : Value;
        uint64_t Count = std::min(
            Left, scaled(Executions, double(Weight) / double(std::max(Weight, Site.Total))));
        // LLVM reads other sizes as ranges, and specialises none of those.
        bool IsUsable = IsCall ? Key != 0 : Key <= 8 || (isPowerOf2_64(Key) && Key <= 512);
        if (Count && IsUsable) {
            Merged[Key] += Count;
            Left -= Count;
        }
    }
    SmallVector<InstrProfValueData> Values;
    for (auto [Value, Count] : Merged)
        Values.push_back({Value, Count});
    sort(Values, [](const auto &A, const auto &B) {
        return std::tie(B.Count, A.Value) < std::tie(A.Count, B.Value);
    });
    if (!Values.empty())
        annotateValueSite(*I.getModule(), I, Values, Executions, Kind,
                          IsCall ? MostTargets : MostSizes);
}

static void weighSites(const Shape &Form, const Counts &Known, const WeightContext &Context) {
    for (auto [Info, Place, Site] : zip(Form.SiteInfo, Form.Sites, Known.Sites)) {
        if (Info.kind == COBRA_SITE_SELECT) {
            uint64_t Arms[] = {Site.Total, Site.Executions - std::min(Site.Total, Site.Executions)};
            setBranchWeights(*Place.At, Arms, Context);
        } else if (Info.kind == COBRA_SITE_CALL_TARGET) {
            setValueProfile(*Place.At, Site, IPVK_IndirectCallTarget, Context.Trained);
        } else if (Info.kind == COBRA_SITE_MEMORY_SIZE) {
            setValueProfile(*Place.At, Site, IPVK_MemOPSize, Context.Trained);
        }
    }
    for (auto [Select, Leader] : Form.FollowingSelects)
        Select->copyMetadata(*Leader, LLVMContext::MD_prof);
}

// LLVM derives every block's count from the entry count and the weights. Where flow does not
// balance, or a loop is irreducible, the true entry count would make those counts far off.
static uint64_t fittedEntryCount(const Shape &Form, const Counts &Known) {
    constexpr double Tolerance = 0.001;
    DominatorTree Dominators(Form.F);
    LoopInfo Loops(Dominators);
    BranchProbabilityInfo Probabilities(Form.F, Loops, nullptr, &Dominators);
    BlockFrequencyInfo Frequencies(Form.F, Probabilities, Loops);
    double Counted = 0, PerEntry = 0;
    for (uint32_t Node : Form.nodes()) {
        Counted += double(Known.Blocks[Node]);
        PerEntry += double(Frequencies.getBlockFreq(Form.Blocks[Node]).getFrequency()) /
                    double(BlockFrequency(Frequencies.getEntryFreq()).getFrequency());
    }
    uint64_t Entries = std::clamp<uint64_t>(Known.Entries, 1, LargestCount);
    double Factor = Counted / (PerEntry * double(Entries));
    if (Counted == 0 || std::abs(Factor - 1) < Tolerance)
        return Entries;
    return std::max<uint64_t>(1, scaled(Entries, Factor));
}

static void markTemperature(Function &F, const Counts &Known, const WeightContext &Context) {
    uint64_t Hottest = std::max(Known.Entries, *max_element(Known.Blocks));
    if (Context.Summary.isHotCount(Known.Entries)) {
        if (!F.hasFnAttribute(Attribute::InlineHint))
            F.addFnAttr(HintedByProfile);
        F.addFnAttr(Attribute::InlineHint);
    } else if (Context.Summary.isColdCount(Hottest) && !F.hasFnAttribute(Attribute::Hot)) {
        F.addFnAttr(Attribute::Cold);
    }
}

void annotate(const Evidence &Given) {
    const Shape &Form = Given.Form;
    const Counts &Known = Given.Known;
    WeightContext Context = {Given.Trained, Given.Summary, Options::fromCommandLine().IsPartial};
    OptimizationRemarkEmitter(&Form.F, nullptr).emit([&] {
        return OptimizationRemark("cobra", "Annotated", &Form.F)
               << shortName(Form.F.getName()) << ": " << ore::NV("Entries", Known.Entries)
               << (Known.Entries == 1 ? " entry" : " entries") << " in training"
               << (Given.Exact.empty() ? "; counts carried over from a different body" : "");
    });
    if (!Known.hasRun() && (Context.IsPartial || Form.F.hasFnAttribute(Attribute::Hot)))
        return;
    weighBranches(Form, Known, Context);
    weighSites(Form, Known, Context);
    Form.F.setEntryCount(Known.hasRun() ? fittedEntryCount(Form, Known) : 0);
    markTemperature(Form.F, Known, Context);
}

bool forgetUntrainedLoops(Function &F, FunctionAnalysisManager &Analyses) {
    if (!F.hasProfileData())
        return false;
    SmallVector<BasicBlock *> Latches;
    for (const Loop *L : Analyses.getResult<LoopAnalysis>(F).getLoopsInPreorder())
        if (Analyses.getResult<BlockFrequencyAnalysis>(F).getBlockProfileCount(L->getHeader()) ==
            uint64_t{0})
            L->getLoopLatches(Latches);
    for (BasicBlock *Latch : Latches)
        Latch->getTerminator()->setMetadata(LLVMContext::MD_prof, nullptr);
    return !Latches.empty();
}

} // namespace cobra
