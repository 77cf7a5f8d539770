#include "llvm-pass/optimise/Hotness.h"

#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/IR/ProfileSummary.h"

using namespace llvm;

namespace cobra {

double allBranchRuns(const Module &M) {
    std::unique_ptr<ProfileSummary> Summary(
        ProfileSummary::getFromMD(M.getProfileSummary(/*IsCS=*/false)));
    return Summary ? double(Summary->getTotalCount()) : 0;
}

double runsOf(const BasicBlock &Block, const BlockFrequencyInfo &Frequencies) {
    return double(Frequencies.getBlockProfileCount(&Block).value_or(0));
}

double entriesOf(const Loop &L, FunctionAnalysisManager &Analyses) {
    Function &F = *L.getHeader()->getParent();
    auto &Frequencies = Analyses.getResult<BlockFrequencyAnalysis>(F);
    auto &Probabilities = Analyses.getResult<BranchProbabilityAnalysis>(F);
    double Entries = 0;
    for (const BasicBlock *From : predecessors(L.getHeader()))
        if (!L.contains(From))
            Entries += double(Probabilities.getEdgeProbability(From, L.getHeader())
                                  .scale(Frequencies.getBlockProfileCount(From).value_or(0)));
    return Entries;
}

} // namespace cobra
