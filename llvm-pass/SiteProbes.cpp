#include "llvm-pass/SiteProbes.h"

#include "llvm-pass/PathProbes.h"
#include "llvm-pass/Placeholders.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace cobra {

// How often the body runs. A loop that tests in its header runs that once more than the body.
static Value *expandTripCount(const Site &Place, ScalarEvolution &Evolution) {
    Instruction *Before = Place.Loop->getLoopPredecessor()->getTerminator();
    Type *Wide = Type::getInt64Ty(Before->getContext());
    const SCEV *Trips = Evolution.getNoopOrZeroExtend(Place.BackEdges, Wide);
    const BasicBlock *Latch = Place.Loop->getLoopLatch();
    if (Latch && Place.Loop->isLoopExiting(Latch))
        Trips = Evolution.getAddExpr(Trips, Evolution.getOne(Wide));
    return SCEVExpander(Evolution, Before->getDataLayout(), "cobra", /*PreserveLCSSA=*/false)
        .expandCodeFor(Trips, Wide, Before);
}

static Instruction *onTheWayInto(BasicBlock &Header, Instruction &From) {
    if (From.getNumSuccessors() == 1)
        return &From;
    return splitEdge(From, GetSuccessorNumber(From.getParent(), &Header))->getTerminator();
}

static void probeSite(uint32_t Kind, const Site &Place, uint64_t Slot) {
    IRBuilder<> Builder(Place.At);
    Value *Index = Builder.getInt64(Slot);
    if (Kind == COBRA_SITE_CALL_TARGET)
        return emitProbe(Builder, ProbeKind::SampleTarget, Index, Place.Observed);
    // An unused select may have a poison condition, which must not choose a counter.
    Value *Observed = Builder.CreateFreeze(Place.Observed);
    if (Kind == COBRA_SITE_SELECT)
        return emitProbe(Builder, ProbeKind::CountArm, Index, Observed);
    bool IsSigned = is_contained({Instruction::SDiv, Instruction::SRem}, Place.At->getOpcode());
    emitProbe(Builder, ProbeKind::SampleValue, Index,
              Builder.CreateIntCast(Observed, Builder.getInt64Ty(), IsSigned));
}

void insertSiteProbes(const Shape &Form, FunctionAnalysisManager &Analyses, NextSlots &Next,
                      bool RecordsValues) {
    // Trip counts are worked out first, while the analyses still hold.
    std::vector<Site> Sites = Form.Sites;
    for (Site &Place : Sites) {
        if (Place.Loop && RecordsValues) {
            Place.Observed =
                expandTripCount(Place, Analyses.getResult<ScalarEvolutionAnalysis>(Form.F));
            Place.At = Place.Loop->getLoopPredecessor()->getTerminator();
        }
    }
    for (auto [Info, Place] : zip(Form.SiteInfo, Sites)) {
        uint64_t Slot = cobra_site_has_table(Info.kind) ? Next.Table++ : Next.Counter++;
        bool IsData = cobra_site_has_table(Info.kind) && Info.kind != COBRA_SITE_CALL_TARGET;
        if (Info.kind == COBRA_SITE_SELECT_FALSE || (IsData && !RecordsValues))
            continue;
        if (Place.Loop)
            Place.At = onTheWayInto(*Form.Blocks[Info.block], *Place.At);
        probeSite(Info.kind, Place, Slot);
    }
}

} // namespace cobra
