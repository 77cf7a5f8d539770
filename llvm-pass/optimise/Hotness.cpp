#include "llvm-pass/optimise/Hotness.h"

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

} // namespace cobra
