#include "llvm-pass/transforms/CostModel.h"

#include "llvm-pass/feedback/Evidence.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/CodeMetrics.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ProfileSummary.h"
#include "llvm/Support/Debug.h"

using namespace llvm;

namespace cobra {

#define DEBUG_TYPE "cobra-cost"

constexpr StringLiteral BudgetAttribute = "cobra-budget";

static double branchesOf(const Module &M) {
    std::unique_ptr<ProfileSummary> Summary(
        ProfileSummary::getFromMD(M.getProfileSummary(/*IsCS=*/false)));
    return std::max(Summary ? double(Summary->getTotalCount()) : 0, 1.0);
}

CostModel::CostModel(Function &F, FunctionAnalysisManager &Analyses)
    : F(F), Analyses(Analyses), ProgramBranches(branchesOf(*F.getParent())) {}

double CostModel::runs(const BasicBlock &Block) const {
    return double(
        Analyses.getResult<BlockFrequencyAnalysis>(F).getBlockProfileCount(&Block).value_or(0));
}

double CostModel::runsPer(const BasicBlock *Block, const BasicBlock *Unit) const {
    auto &Frequencies = Analyses.getResult<BlockFrequencyAnalysis>(F);
    return double(Frequencies.getBlockFreq(Block).getFrequency()) /
           std::max(1.0, double(Frequencies.getBlockFreq(Unit).getFrequency()));
}

double CostModel::tripCount(const Loop &L) const {
    auto &Odds = Analyses.getResult<BranchProbabilityAnalysis>(F);
    BasicBlock *Header = L.getHeader();
    double Entries = 0; // for each iteration
    for (BasicBlock *From : SmallSetVector<BasicBlock *, 4>(pred_begin(Header), pred_end(Header)))
        if (!L.contains(From))
            Entries += runsPer(From, Header) *
                       Odds.getEdgeProbability(From, Header).getNumerator() /
                       BranchProbability::getDenominator();
    return 1 / std::clamp(Entries, 1e-18, 1.0);
}

Loop *CostModel::firstLongLoop(Loop *L, double Executions) const {
    while (L && Executions < threshold(MinTripCount) * entries(*L))
        L = L->getParentLoop();
    return L;
}

unsigned CostModel::size(ArrayRef<BasicBlock *> Blocks) const {
    CodeMetrics Metrics;
    SmallPtrSet<const Value *, 1> NoneIgnored;
    for (const BasicBlock *Block : Blocks)
        Metrics.analyzeBasicBlock(Block, Analyses.getResult<TargetIRAnalysis>(F), NoneIgnored);
    return valueOf(Metrics.NumInsts);
}

unsigned CostModel::size() const {
    return size(to_vector(make_pointer_range(F)));
}

// LLVM's tables know little of scalar divisions.
double CostModel::cycles(const Instruction &I) const {
    if (I.isIntDivRem())
        return latencyOf(I) / (isa<Constant>(I.getOperand(1)) ? COBRA_INSTRUCTIONS_PER_CYCLE : 1);
    auto &Target = Analyses.getResult<TargetIRAnalysis>(F);
    return valueOf(Target.getInstructionCost(&I, TargetTransformInfo::TCK_SizeAndLatency)) /
           COBRA_INSTRUCTIONS_PER_CYCLE;
}

bool CostModel::pays(double Cycles, double Size) const {
    return !fears(Cycles < threshold(MinGain) * ProgramBranches * Size);
}

unsigned CostModel::budget() const {
    return F.hasFnAttribute(BudgetAttribute)
               ? F.getFnAttributeAsParsedInteger(BudgetAttribute)
               : unsigned(std::min(threshold(Budget) + threshold(Growth) * size(), 1e9));
}

void CostModel::spend(unsigned Size) {
    assert(fits(Size) && "a transform must ask first");
    F.addFnAttr(BudgetAttribute, std::to_string(budget() - Size));
}

const char *CostModel::buy(double Cycles, unsigned Size) {
    LLVM_DEBUG(dbgs() << F.getName() << ": " << Cycles << " cycles for " << Size << " of "
                      << budget() << " instructions\n");
    if (!pays(Cycles, Size))
        return "it would save too little for its size";
    if (!fits(Size))
        return "the function has used up its budget for growth";
    spend(Size);
    return nullptr;
}

bool hasHotPaths(const Evidence &Given) {
    return !Given.Exact.empty() &&
           !CostModel::fears(!Given.Summary.isHotCount(*max_element(Given.Known.Blocks)));
}

bool hasCalls(const Loop &L) {
    auto IsCall = [](const Instruction &I) { return isa<CallBase>(I) && !isa<IntrinsicInst>(I); };
    return any_of(L.blocks(), [&](const BasicBlock *Block) { return any_of(*Block, IsCall); });
}

bool mayVectorise(const Loop &L) {
    return L.isInnermost() && L.getExitingBlock() && !hasCalls(L);
}

} // namespace cobra
