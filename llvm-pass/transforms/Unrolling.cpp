#include "llvm-pass/transforms/Unrolling.h"

#include "llvm-pass/ir/Instructions.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/transforms/CostModel.h"
#include "llvm-pass/transforms/Remarks.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;

namespace cobra {

constexpr unsigned UnrollCount = 4;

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

static bool buyUnrolling(const Loop &L, double Iterations, CostModel &Model) {
    unsigned Size = Model.size(L.getBlocks());
    double Saved = Iterations * COBRA_BRANCH_CYCLES * (UnrollCount - 1) / UnrollCount;
    return !hasCalls(L) && Size <= threshold(MaxUnrollSize) &&
           !Model.buy(Saved, (UnrollCount - 1) * Size);
}

bool unrollByTripCount(Function &F, FunctionAnalysisManager &Analyses) {
    CostModel Model(F, Analyses);
    if (!Model.applies())
        return false;
    LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
    SmallVector<std::tuple<Loop *, double, double>> Hot;
    // The programmer's own pragma, or -fno-unroll-loops, stands.
    for (Loop *L : Loops.getLoopsInPreorder())
        if (L->isInnermost() && hasUnrollTransformation(L) == TM_Unspecified &&
            Model.isHot(Model.runs(*L->getHeader())) && canClone(L->getBlocks(), Loops))
            Hot.emplace_back(L, Model.runs(*L->getHeader()), Model.tripCount(*L));
    for (auto [L, Iterations, TripCount] : Hot) {
        Instruction &Place = L->getHeader()->back();
        std::string What =
            "a loop of about " + std::to_string(uint64_t(TripCount + 0.5)) + " iterations";
        const SCEV *Count = Analyses.getResult<ScalarEvolutionAnalysis>(F).getBackedgeTakenCount(L);
        if (!isa<SCEVCouldNotCompute>(Count)) {
            if (TripCount < threshold(MinTripCount) && !isa<SCEVConstant>(Count)) {
                reportDone(Transform::Trips, Place, "kept " + What + " rolled");
                addStringMetadataToLoop(L, "llvm.loop.unroll.runtime.disable", 1);
            }
        } else if (TripCount >= threshold(MinUnrollTripCount) &&
                   buyUnrolling(*L, Iterations, Model)) {
            reportDone(Transform::Trips, Place, "unrolled " + What);
            unroll(*L, Analyses);
        }
    }
    return !Hot.empty();
}

} // namespace cobra
