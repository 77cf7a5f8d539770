#include "llvm-pass/transforms/paths/Peeling.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/transforms/Remarks.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace cobra {

// The hottest way in whose paths go on into the loop.
static std::optional<Way> hottestEntry(const Loop &L, const PathFlow &Flow) {
    std::optional<Way> Best;
    for (BasicBlock *Before : predecessors(L.getHeader())) {
        if (L.contains(Before) || !isa<BranchInst, SwitchInst>(Before->getTerminator()))
            continue;
        for (unsigned Index : seq(Before->getTerminator()->getNumSuccessors()))
            if (Way Next(Before, Index); targetOf(Next) == L.getHeader() && !Flow.isCut(Next) &&
                                         Flow.runs(Next) > (Best ? Flow.runs(*Best) : 0))
                Best = Next;
    }
    return Best;
}

// Leaving at the header is left out: rotation copies that test already.
static double earlyExits(const Loop &L, Way Entry, const PathFlow &Flow) {
    double Runs = 0;
    for (const CountedPath &Path : Flow.paths()) {
        for (auto Step = find(Path.Steps, Entry);
             Step != Path.Steps.end() && ++Step != Path.Steps.end();) {
            if (!L.contains(targetOf(*Step))) {
                Runs += Step->first != L.getHeader() || L.getNumBlocks() == 1 ? Path.Runs : 0;
                break;
            }
        }
    }
    return Runs;
}

// Any other cut would lead from the copy into the middle of the loop.
static bool isCutOnlyAtHeader(const Loop &L, const PathFlow &Flow) {
    return all_of(L.blocks(), [&](BasicBlock *Block) {
        return all_of(seq(Block->getTerminator()->getNumSuccessors()), [&](unsigned Index) {
            BasicBlock *Target = targetOf({Block, Index});
            return !L.contains(Target) || Flow.isCut({Block, Index}) == (Target == L.getHeader());
        });
    });
}

static void peel(const Loop &L, const LoopInfo &Loops, PathFlow &Flow, CostModel &Model) {
    std::optional<Way> Entry = hottestEntry(L, Flow);
    if (!Entry || !Model.pays(Flow.runs(*Entry) * COBRA_BRANCH_CYCLES, 1))
        return;
    unsigned Size = Model.size(L.getBlocks());
    double Exits = earlyExits(L, *Entry, Flow), Share = Exits / Flow.runs(*Entry);
    if (Share < threshold(MinEarlyExit) || Size > threshold(MaxClone) ||
        !canClone(L.getBlocks(), Loops) || !isCutOnlyAtHeader(L, Flow) ||
        Model.buy(Exits * COBRA_BRANCH_CYCLES, Size))
        return;
    reportDone(Transform::Trips, *L.getHeader()->getTerminator(),
               "peeled the first iteration of a loop, which ends there " + Twine(int(100 * Share)) +
                   "% of the time");
    Flow.split(*Entry, L.getBlocks());
}

void peelFirstIterations(Evidence &Given, CostModel &Model) {
    if (!hasHotPaths(Given))
        return;
    DominatorTree Dominators(Given.Form.F);
    LoopInfo Loops(Dominators);
    // Innermost loops share no block, so peeling one leaves the others as they were found.
    for (Loop *L : Loops.getLoopsInPreorder())
        if (L->isInnermost())
            peel(*L, Loops, Given.flow(), Model);
}

} // namespace cobra
