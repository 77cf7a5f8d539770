#include "llvm-pass/ir/Weights.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"

#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/ProfileSummary.h"

using namespace llvm;

namespace cobra {

unsigned codeSize(const BasicBlock &Block) {
    return count_if(Block, [](const Instruction &I) { return !isMarker(I) && !isa<PHINode>(I); });
}

unsigned codeSize(const Function &F) {
    unsigned Size = 0;
    for (const BasicBlock &Block : F)
        Size += codeSize(Block);
    return Size;
}

unsigned codeSize(ArrayRef<BasicBlock *> Blocks) {
    unsigned Size = 0;
    for (const BasicBlock *Block : Blocks)
        Size += codeSize(*Block);
    return Size;
}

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

void setShares(Instruction &Terminator, ArrayRef<double> Shares) {
    constexpr double Whole = 1 << 20;
    SmallVector<uint32_t> Weights;
    for (double Share : Shares)
        Weights.push_back(1 + uint32_t(std::clamp(Share, 0.0, 1.0) * Whole));
    Terminator.setMetadata(LLVMContext::MD_prof,
                           MDBuilder(Terminator.getContext()).createBranchWeights(Weights));
}

Value *createChoice(IRBuilder<> &Builder, Value *Condition, Value *IfTrue, Value *IfFalse) {
    Value *Choice = Builder.CreateSelect(Condition, IfTrue, IfFalse);
    if (auto *Select = dyn_cast<SelectInst>(Choice))
        Select->setMetadata(LLVMContext::MD_unpredictable,
                            MDBuilder(Builder.getContext()).createUnpredictable());
    return Choice;
}

} // namespace cobra
