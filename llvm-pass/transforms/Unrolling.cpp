#include "llvm-pass/transforms/Unrolling.h"

#include "llvm-pass/ir/Instructions.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/ir/Weights.h"
#include "llvm-pass/transforms/Remarks.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;

namespace cobra {

constexpr double LeastShare = 0.001; // of the program's branches
// Below this, the test for a whole group of trips and the loop for the rest cost more than they
// save.
constexpr double FewTrips = 8;
constexpr double ManyTrips = 16;
// A longer body hides its one taken branch.
constexpr unsigned TightBody = 12, UnrollCount = 4;

static bool isTight(const Loop &L) {
    unsigned Size = 0;
    for (BasicBlock *Block : L.blocks()) {
        if (any_of(*Block,
                   [](Instruction &I) { return isa<CallBase>(I) && !isa<IntrinsicInst>(I); }))
            return false;
        Size += codeSize(*Block);
    }
    return Size <= (isEager() ? UnrollCount : 1) * TightBody;
}

static void unroll(Loop &L, FunctionAnalysisManager &Analyses) {
    Function &F = *L.getHeader()->getParent();
    auto &Loops = Analyses.getResult<LoopAnalysis>(F);
    auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
    auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(F);
    auto &Assumptions = Analyses.getResult<AssumptionAnalysis>(F);
    simplifyLoop(&L, &Dominators, &Loops, &Evolution, &Assumptions, nullptr, false);
    formLCSSARecursively(*L.getOutermostLoop(), Dominators, &Loops, &Evolution);
    UnrollLoopOptions How = {};
    How.Count = UnrollCount;
    LoopUnrollResult Result =
        UnrollLoop(&L, How, &Loops, &Evolution, &Dominators, &Assumptions,
                   &Analyses.getResult<TargetIRAnalysis>(F), nullptr, /*PreserveLCSSA=*/true);
    if (Result == LoopUnrollResult::PartiallyUnrolled)
        L.setLoopAlreadyUnrolled();
}

static double meanTrips(const Loop &L, const BlockFrequencyInfo &Frequencies,
                        const BranchProbabilityInfo &Odds) {
    double Entries = 0;
    for (BasicBlock *Before :
         SmallSetVector<BasicBlock *, 4>(pred_begin(L.getHeader()), pred_end(L.getHeader())))
        if (!L.contains(Before))
            Entries += double(
                (Frequencies.getBlockFreq(Before) * Odds.getEdgeProbability(Before, L.getHeader()))
                    .getFrequency());
    return double(Frequencies.getBlockFreq(L.getHeader()).getFrequency()) / std::max(Entries, 1.0);
}

bool unrollByTrips(Function &F, FunctionAnalysisManager &Analyses) {
    if (!F.hasProfileData() || F.hasOptSize() || Analyses.getResult<LoopAnalysis>(F).empty())
        return false;
    LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
    const auto &Frequencies = Analyses.getResult<BlockFrequencyAnalysis>(F);
    const auto &Odds = Analyses.getResult<BranchProbabilityAnalysis>(F);
    double LeastRuns = isEager() ? 0 : LeastShare * allBranchRuns(*F.getParent());
    SmallVector<std::pair<Loop *, double>> Hot;
    // The programmer's own pragma, or -fno-unroll-loops, stands.
    for (Loop *L : Loops.getLoopsInPreorder())
        if (L->isInnermost() && hasUnrollTransformation(L) == TM_Unspecified &&
            runsOf(*L->getHeader(), Frequencies) >= LeastRuns && canClone(L->getBlocks(), Loops))
            Hot.emplace_back(L, meanTrips(*L, Frequencies, Odds));
    for (auto [L, Trips] : Hot) {
        Instruction &Place = L->getHeader()->back();
        std::string What = "a loop of about " + std::to_string(uint64_t(Trips + 0.5)) + " trips";
        const SCEV *Count = Analyses.getResult<ScalarEvolutionAnalysis>(F).getBackedgeTakenCount(L);
        if (!isa<SCEVCouldNotCompute>(Count)) {
            if (Trips < FewTrips && !isa<SCEVConstant>(Count)) {
                reportDone(Transform::Trips, Place, "kept " + What + " rolled");
                addStringMetadataToLoop(L, "llvm.loop.unroll.runtime.disable", 1);
            }
        } else if (Trips >= ManyTrips || isEager()) {
            if (!isTight(*L)) {
                reportMissed(Transform::Trips, Place, "left " + What + ": its body is too long");
                continue;
            }
            reportDone(Transform::Trips, Place, "unrolled " + What);
            unroll(*L, Analyses);
        }
    }
    return !Hot.empty();
}

} // namespace cobra
