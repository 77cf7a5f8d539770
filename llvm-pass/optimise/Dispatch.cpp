#include "llvm-pass/optimise/Dispatch.h"

#include "llvm-pass/Compat.h"
#include "llvm-pass/optimise/Hotness.h"
#include "llvm-pass/optimise/Policy.h"
#include "llvm-pass/optimise/paths/BlockCopies.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Support/KnownBits.h"

#include <numeric>

using namespace llvm;

namespace cobra {

constexpr double LeastShare = 0.001; // of the program's branches
constexpr unsigned LeastCases = 8;   // fewer may not get a table
constexpr uint64_t LargestTable = 512;
constexpr unsigned MostInstructions = 12; // in the block that every handler gets a copy of
// Past this LLVM tests for the hottest case first, which is better.
constexpr double MostSkew = 0.66;
// Instructions a dispatch. With more, the saved jump is lost in worse use of the registers.
constexpr double MostWork = 60;

// The values that the switch can tell apart: from `First` on, and one more for all the rest.
namespace {
struct Table {
    APInt First;
    uint64_t Size;
    bool NeedsClamp;
};
} // namespace

static std::optional<Table> tableFor(SwitchInst &Switch) {
    KnownBits Bits = computeKnownBits(Switch.getCondition(), Switch.getModule()->getDataLayout());
    APInt Least = Switch.case_begin()->getCaseValue()->getValue(), Most = Least;
    for (auto Case : Switch.cases()) {
        Least = APIntOps::smin(Least, Case.getCaseValue()->getValue());
        Most = APIntOps::smax(Most, Case.getCaseValue()->getValue());
    }
    if (Bits.getMaxValue().ult(LargestTable / 2))
        return Table{APInt::getZero(Bits.getBitWidth()), Bits.getMaxValue().getZExtValue() + 1,
                     false};
    // A narrow type may have no value left to stand for all the rest.
    if ((Most - Least).ult(LargestTable) && !(Most - Least).isAllOnes())
        return Table{Least, (Most - Least).getZExtValue() + 2, true};
    return std::nullopt;
}

static void dropRangeCheck(SwitchInst &Switch, const Table &Range) {
    IRBuilder<> Builder(&Switch);
    BasicBlock *Block = Switch.getParent();
    Value *Index = Builder.CreateSub(Switch.getCondition(), Builder.getInt(Range.First));
    auto *IndexType = cast<IntegerType>(Index->getType());
    if (Range.NeedsClamp)
        Index = Builder.CreateBinaryIntrinsic(Intrinsic::umin, Index,
                                              ConstantInt::get(IndexType, Range.Size - 1));
    auto *Never = BasicBlock::Create(Block->getContext(), "", Block->getParent());
    new UnreachableInst(Block->getContext(), Never);
    SmallVector<uint32_t> Old, Weights = {0};
    extractBranchWeights(Switch, Old);
    Old.resize(Switch.getNumSuccessors());
    SwitchInst *New = Builder.CreateSwitch(Index, Never, Range.Size);
    for (uint64_t Value : seq(Range.Size)) {
        auto Case = Switch.findCaseValue(Builder.getInt(Range.First + Value));
        New->addCase(ConstantInt::get(IndexType, Value), Case->getCaseSuccessor());
        Weights.push_back(std::exchange(Old[Case->getSuccessorIndex()], 0));
        for (PHINode &Phi : Case->getCaseSuccessor()->phis())
            Phi.addIncoming(Phi.getIncomingValueForBlock(Block), Block);
    }
    New->setMetadata(LLVMContext::MD_prof,
                     MDBuilder(New->getContext()).createBranchWeights(Weights));
    for (BasicBlock *Target : successors(&Switch))
        Target->removePredecessor(Block, /*KeepOneInputPHIs=*/true);
    Switch.eraseFromParent();
}

static bool isSkewed(const SwitchInst &Switch) {
    SmallVector<uint32_t> Weights;
    return extractBranchWeights(Switch, Weights) &&
           *max_element(Weights) > MostSkew * std::accumulate(Weights.begin(), Weights.end(), 0.0);
}

static double workPerRun(const BasicBlock &Dispatch, const Loop &L,
                         const BlockFrequencyInfo &Frequencies) {
    double Work = 0;
    for (const BasicBlock *Block : L.blocks())
        Work += runsOf(*Block, Frequencies) * sizeOf(*Block);
    return Work / runsOf(Dispatch, Frequencies);
}

static bool threadSwitch(SwitchInst &Switch, double Work) {
    std::optional<Table> Range = tableFor(Switch);
    const char *WhyNot = !Range      ? "its cases lie too far apart"
                         : isEager() ? nullptr
                         : sizeOf(*Switch.getParent()) > MostInstructions ? "its block is too long"
                         : isSkewed(Switch) ? "one case takes most of its runs"
                         : Work > MostWork  ? "its handlers do too much work for a jump to matter"
                                            : nullptr;
    if (WhyNot) {
        reportMissed(Transform::Dispatch, Switch, Twine("left a hot switch alone: ") + WhyNot);
        return false;
    }
    reportDone(Transform::Dispatch, Switch,
               "threaded a switch of " + Twine(Switch.getNumCases()) + " cases");
    if (!isa<UnreachableInst>(Switch.getDefaultDest()->front()))
        dropRangeCheck(Switch, *Range);
    return true;
}

static bool mayDispatch(const BasicBlock &Block) {
    return isa<SwitchInst, IndirectBrInst>(Block.getTerminator()) &&
           succ_size(&Block) > (isEager() ? 1 : LeastCases) &&
           (isEager() || Block.hasNPredecessorsOrMore(2));
}

bool threadDispatch(Function &F, FunctionAnalysisManager &Analyses) {
    if (none_of(F, mayDispatch))
        return false;
    const auto &Frequencies = Analyses.getResult<BlockFrequencyAnalysis>(F);
    const LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
    double LeastRuns = LeastShare * allBranchRuns(*F.getParent());
    SmallVector<std::pair<Instruction *, double>> Hot;
    for (BasicBlock &Block : make_filter_range(F, mayDispatch)) {
        const Loop *L = Loops.getLoopFor(&Block);
        if (isEager())
            Hot.emplace_back(Block.getTerminator(), 0);
        else if (L && runsOf(Block, Frequencies) > LeastRuns)
            Hot.emplace_back(Block.getTerminator(), workPerRun(Block, *L, Frequencies));
    }
    bool Changed = false;
    for (auto [Jump, Work] : Hot) {
        if (auto *Switch = dyn_cast<SwitchInst>(Jump))
            Changed |= threadSwitch(*Switch, Work);
        else
            reportDone(Transform::Dispatch, *Jump, "threaded a computed goto");
    }
    return Changed;
}

} // namespace cobra
