#include "llvm-pass/optimise/values/ValueLoops.h"

#include "llvm-pass/Instructions.h"
#include "llvm-pass/optimise/LoopCopies.h"
#include "llvm-pass/optimise/LoopValue.h"
#include "llvm-pass/optimise/Policy.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cobra {
namespace {

// In a larger copy, with its callback, one operation matters too little.
constexpr unsigned LargestCopy = 200;

// Executions an entry. Fewer do not repay a test that may be mispredicted.
constexpr double FewestExecutions = 8;

// The general loop is weighted at least so, or untrained values would get code built for size.
constexpr double LeastGeneralShare = 0.05;

class LoopCopier {
public:
    LoopCopier(const ValueSite &Site, Loop &L, const LoopValue &Operand,
               FunctionAnalysisManager &Analyses)
        : Site(Site), Chosen(Site), F(*Site.At->getFunction()), L(L), Operand(Operand),
          Analyses(Analyses) {}

    const char *choose(unsigned &Budget);
    void copy();

private:
    bool canInline(Function &Target, CallBase &Call) const;
    BasicBlock *makeCopy(const HotValue &Hot);
    void settleGeneralLoop(double Share);

    const ValueSite &Site;
    ValueSite Chosen; // with the values that get a copy
    Function &F;
    Loop &L;
    const LoopValue &Operand;
    FunctionAnalysisManager &Analyses;
    SmallVector<CallBase *> MadeDirect;
};

} // namespace

bool LoopCopier::canInline(Function &Target, CallBase &Call) const {
    if (Target.isDeclaration() || &Target == &F || Call.isMustTailCall() ||
        Target.getFunctionType() != Call.getFunctionType() ||
        Target.getCallingConv() != Call.getCallingConv() || !canCopyBody(Target))
        return false;
    auto Libraries = [&](Function &Of) -> const TargetLibraryInfo & {
        return Analyses.getResult<TargetLibraryAnalysis>(Of);
    };
    std::optional<InlineResult> Ruling = getAttributeBasedInliningDecision(
        Call, &Target, Analyses.getResult<TargetIRAnalysis>(Target), Libraries);
    return (Ruling ? *Ruling : isInlineViable(Target)).isSuccess();
}

const char *LoopCopier::choose(unsigned &Budget) {
    const char *WhyNot = nullptr;
    auto Refusal = [&](const HotValue &Hot) -> const char * {
        auto *Target = dyn_cast<Function>(Hot.Value);
        if (Target && !canInline(*Target, cast<CallBase>(*Site.At)))
            return "the target cannot be inlined";
        unsigned Size = codeSize(Operand.liveBlocks(*Hot.Value)) + (Target ? codeSize(*Target) : 0);
        if (Size > Budget || (Size > LargestCopy && !isEager()))
            return "the loop is too large to copy";
        if (!Operand.isKept(Hot.Value, Analyses))
            return "the loop may change it";
        Budget -= Size;
        return nullptr;
    };
    erase_if(Chosen.Note.Values, [&](const HotValue &Hot) { return WhyNot = Refusal(Hot); });
    return Chosen.Note.Values.empty() ? WhyNot : nullptr;
}

BasicBlock *LoopCopier::makeCopy(const HotValue &Hot) {
    ValueToValueMapTy Map;
    BasicBlock *Entry = copyLoop(L, Map).front();
    for (BasicBlock *Block : Operand.liveBlocks(*Hot.Value)) {
        for (Instruction &I : *Block) {
            auto &Copy = cast<Instruction>(*Map[&I]);
            for (auto [Old, New] : zip(I.operands(), Copy.operands()))
                if (Constant *Known = Operand.fold(*Old, *Hot.Value))
                    New = Known;
            if (ValueNote::isOn(I))
                ValueNote::of(I).given(Site.Note, Hot).writeTo(Copy);
            auto *Call = dyn_cast<CallBase>(&Copy);
            if (Call && cast<CallBase>(I).isIndirectCall() && Call->getCalledFunction())
                MadeDirect.push_back(Call);
        }
    }
    return Entry;
}

// If training never ran it, it is not worth copies for other values either.
void LoopCopier::settleGeneralLoop(double Share) {
    auto &Loops = Analyses.getResult<LoopAnalysis>(F);
    for (BasicBlock *Block : L.blocks())
        for (Instruction &I : *Block)
            if (std::optional<ValueSite> Other = ValueSite::of(I, Loops))
                if (Share < LeastGeneralShare || Other->Operand == Site.Operand)
                    ValueNote().writeTo(I);
}

void LoopCopier::copy() {
    auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(F);
    isolateLoop(L, Dominators, Analyses.getResult<LoopAnalysis>(F));
    reportDone(Transform::Values, *Site.At,
               Twine("copied the loop for the ") + Site.noun() + " " +
                   Chosen.spell(Chosen.Note.Values.size()));
    BasicBlock *Test = L.getLoopPreheader();
    BasicBlock *General = Test->splitBasicBlock(Test->getTerminator(), "cobra.general");
    IRBuilder<> Builder(Test->getTerminator());
    Value *Early = Operand.readEarly(Builder);
    Test->getTerminator()->eraseFromParent();
    double GeneralShare = 1;
    for (const HotValue &Hot : Chosen.Note.Values)
        GeneralShare -= Hot.share();
    double Left = 1 - GeneralShare + std::max(GeneralShare, LeastGeneralShare);
    for (const HotValue &Hot : Chosen.Note.Values) {
        bool IsLast = &Hot == &Chosen.Note.Values.back();
        auto *Next = IsLast ? General : BasicBlock::Create(F.getContext(), "", &F, General);
        Builder.SetInsertPoint(std::exchange(Test, Next));
        Value *Holds = Builder.CreateICmpEQ(Early, Hot.Value);
        Left -= Hot.share();
        setShares(*Builder.CreateCondBr(Holds, makeCopy(Hot), Next), {Hot.share(), Left});
    }
    settleGeneralLoop(GeneralShare);
    for (CallBase *Call : MadeDirect) {
        Call->setMetadata(LLVMContext::MD_prof, nullptr);
        InlineFunctionInfo Details;
        if (canInline(*Call->getCalledFunction(), *Call))
            InlineFunction(*Call, Details, /*MergeAttributes=*/true);
    }
    Analyses.invalidate(F, PreservedAnalyses::none());
}

static double entriesOf(const Loop &L, FunctionAnalysisManager &Analyses) {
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

// A constant stride saves nothing unless the loop is then vectorised.
static bool mayVectorise(const Loop &L) {
    auto Calls = [](const Instruction &I) { return isa<CallBase>(I) && !isa<IntrinsicInst>(I); };
    return L.isInnermost() && L.getExitingBlock() &&
           none_of(L.blocks(), [&](const BasicBlock *Block) { return any_of(*Block, Calls); });
}

const char *copyLoopByValue(const ValueSite &Site, double Executions, unsigned &Budget,
                            FunctionAnalysisManager &Analyses) {
    Loop *L =
        Analyses.getResult<LoopAnalysis>(*Site.At->getFunction()).getLoopFor(Site.At->getParent());
    if (!L)
        return "it is in no loop";
    if (!isEager()) {
        if (Site.Kind == ValueKind::Stride && !mayVectorise(*L))
            return "the loop would not be vectorised";
        while (L && Executions < FewestExecutions * entriesOf(*L, Analyses))
            L = Site.Kind == ValueKind::Stride ? nullptr : L->getParentLoop();
        if (!L)
            return "the loop is too short";
    }
    std::optional<LoopValue> Operand = LoopValue::of(*Site.Operand, *L, Analyses);
    if (!Operand)
        return "it is not known before the loop";
    if (!canCopyLoop(*L))
        return "the loop cannot be copied";
    LoopCopier Copier(Site, *L, *Operand, Analyses);
    if (const char *WhyNot = Copier.choose(Budget))
        return WhyNot;
    Copier.copy();
    return nullptr;
}

} // namespace cobra
