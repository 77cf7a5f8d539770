#include "llvm-pass/transforms/values/ValueLoops.h"

#include "llvm-pass/ir/Cloning.h"
#include "llvm-pass/ir/Inlining.h"
#include "llvm-pass/ir/Instructions.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/ir/LoopValue.h"
#include "llvm-pass/ir/Weights.h"
#include "llvm-pass/transforms/Remarks.h"
#include "llvm-pass/transforms/values/Overlap.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace cobra {
namespace {

// The general loop is weighted at least so, or untrained values would get code built for size.
constexpr double LeastGeneralShare = 0.05;

class LoopCopier {
public:
    LoopCopier(const ValueSite &Site, Loop &L, const LoopValue &Operand, Untestable &Tried,
               CostModel &Model)
        : Site(Site), Chosen(Site), F(*Site.At->getFunction()), L(L), Operand(Operand),
          Tried(Tried), Model(Model), Analyses(Model.Analyses) {}

    const char *choose(double Executions);
    void copy();

private:
    BasicBlock *makeCopy(const HotValue &Hot);
    void addCopies(BasicBlock *Test, BasicBlock *General, double GeneralShare);
    SmallVector<Instruction *> settledSites(double GeneralShare) const;
    void inlineCallbacks();
    void addOverlapTests(const MemoryLocation &Field, BasicBlock *General);

    const ValueSite &Site;
    ValueSite Chosen; // with the values that get a copy
    Function &F;
    Loop &L;
    const LoopValue &Operand;
    Untestable &Tried;
    CostModel &Model;
    FunctionAnalysisManager &Analyses;
    SmallVector<CallBase *> MadeDirect;
    MapVector<Constant *, BasicBlock *>
        Doubtful; // values whose copy needs an overlap test, and its entry
    SmallVector<BasicBlock *> DoubtfulBlocks;
};

} // namespace

const char *LoopCopier::choose(double Executions) {
    // The first iteration must see the value that was tested, since the test trusts that
    // iteration's loads.
    auto IsTestable = [&](StoreInst &Store) {
        return Operand.onlyField() && !Tried.count(Site.At) &&
               Operand.isReadBefore(Store, Analyses) && walksArray(Store, L, Analyses);
    };
    const char *WhyNot = nullptr;
    auto Refusal = [&](const HotValue &Hot) -> const char * {
        auto *Target = dyn_cast<Function>(Hot.Subject);
        if (const char *Cause =
                Target ? whyNotInline(cast<CallBase>(*Site.At), *Target, Analyses) : nullptr)
            return Cause;
        if (Target && mayHoistFpWork(cast<CallBase>(*Site.At), *Target, L))
            return "its floating-point work might then run when it is not called";
        unsigned Size = Model.size(Operand.liveBlocks(*Hot.Subject)) +
                        (Target ? CostModel(*Target, Analyses).size() : 0);
        if (Size > threshold(MaxClone))
            return "the loop is too large to copy";
        if (!Operand.isKept(Hot.Subject, Analyses, IsTestable))
            return "the loop may change it";
        // A call, a division and a short copy in libc all take about as long as a division.
        if (const char *Cause = Model.buy(Executions * shareOf(Hot) * COBRA_DIVIDE_CYCLES, Size))
            return Cause;
        if (!Operand.isKept(Hot.Subject, Analyses))
            Doubtful[Hot.Subject] = nullptr;
        return nullptr;
    };
    erase_if(Chosen.Note.Values, [&](const HotValue &Hot) { return WhyNot = Refusal(Hot); });
    return Chosen.Note.Values.empty() ? WhyNot : nullptr;
}

BasicBlock *LoopCopier::makeCopy(const HotValue &Hot) {
    ValueToValueMapTy Map;
    SmallVector<BasicBlock *> Blocks =
        cloneLoop(L, Map, Analyses.getResult<DominatorTreeAnalysis>(F),
                  Analyses.getResult<LoopAnalysis>(F), ".copy");
    for (BasicBlock *Block : Operand.liveBlocks(*Hot.Subject)) {
        for (Instruction &I : *Block) {
            auto &Copy = cast<Instruction>(*Map[&I]);
            for (auto [Old, New] : zip(I.operands(), Copy.operands()))
                if (Constant *Known = Operand.fold(*Old, *Hot.Subject))
                    New = Known;
            if (ValueNote::isOn(I))
                setNote(Copy, ValueNote::of(I).given(Site.Note, Hot).Values);
            auto *Call = dyn_cast<CallBase>(&Copy);
            if (Call && cast<CallBase>(I).isIndirectCall() && Call->getCalledFunction())
                MadeDirect.push_back(Call);
        }
    }
    if (Doubtful.count(Hot.Subject)) {
        Doubtful[Hot.Subject] = Blocks.front();
        DoubtfulBlocks.append(Blocks);
    }
    return Blocks.front();
}

// If training never ran the general loop, it is not worth copies for other values either.
SmallVector<Instruction *> LoopCopier::settledSites(double GeneralShare) const {
    auto &Loops = Analyses.getResult<LoopAnalysis>(F);
    SmallVector<Instruction *> Settled;
    for (BasicBlock *Block : L.blocks())
        for (Instruction &I : *Block)
            if (std::optional<ValueSite> Other = ValueSite::of(I, Loops))
                if (GeneralShare < LeastGeneralShare || Other->Operand == Site.Operand)
                    Settled.push_back(&I);
    return Settled;
}

void LoopCopier::addCopies(BasicBlock *Test, BasicBlock *General, double GeneralShare) {
    IRBuilder<> Builder(Test->getTerminator());
    Value *Early = Operand.readEarly(Builder);
    Test->getTerminator()->eraseFromParent();
    double Left = 1 - GeneralShare + std::max(GeneralShare, LeastGeneralShare);
    for (const HotValue &Hot : Chosen.Note.Values) {
        bool IsLast = &Hot == &Chosen.Note.Values.back();
        auto *Next = IsLast ? General : BasicBlock::Create(F.getContext(), "", &F, General);
        Builder.SetInsertPoint(std::exchange(Test, Next));
        Value *Holds = Builder.CreateICmpEQ(Early, Hot.Subject);
        Left -= shareOf(Hot);
        setShares(*Builder.CreateCondBr(Holds, makeCopy(Hot), Next), {shareOf(Hot), Left});
    }
}

void LoopCopier::inlineCallbacks() {
    for (CallBase *Call : MadeDirect) {
        Call->setMetadata(LLVMContext::MD_prof, nullptr);
        inlineCall(*Call, Analyses);
    }
}

// This comes last, since only a copy without calls shows how far its stores go. A copy for which
// there is no test is never entered, and its value leaves `Chosen`.
void LoopCopier::addOverlapTests(const MemoryLocation &Field, BasicBlock *General) {
    constexpr double OverlappingShare = 0.01;
    EliminateUnreachableBlocks(F, nullptr, /*KeepOneInputPHIs=*/true);
    for (auto &[Held, Entry] : Doubtful) {
        BasicBlock *Header = Entry->getSingleSuccessor();
        Analyses.invalidate(F, PreservedAnalyses::none());
        Loop *Copy = Analyses.getResult<LoopAnalysis>(F).getLoopFor(Header);
        bool IsLoop = Copy && Copy->getLoopPreheader() == Entry;
        Value *IsClear = IsLoop ? testForNoOverlap(*Copy, Field, Analyses) : nullptr;
        if (!IsClear) {
            IsClear = ConstantInt::getFalse(F.getContext());
            erase_if(Chosen.Note.Values, [Lost = Held](auto &Hot) { return Hot.Subject == Lost; });
        }
        ReplaceInstWithInst(Entry->getTerminator(), BranchInst::Create(Header, General, IsClear));
        setShares(*Entry->getTerminator(), {1 - OverlappingShare, OverlappingShare});
    }
}

void LoopCopier::copy() {
    auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(F);
    auto &Loops = Analyses.getResult<LoopAnalysis>(F);
    isolateLoop(L, Dominators, Loops);
    std::optional<MemoryLocation> Field = Operand.onlyField();
    double GeneralShare = 1;
    for (const HotValue &Hot : Chosen.Note.Values)
        GeneralShare -= shareOf(Hot);
    BasicBlock *Test = L.getLoopPreheader();
    BasicBlock *General =
        SplitBlock(Test, Test->getTerminator(), &Dominators, &Loops, nullptr, "cobra.general");
    addCopies(Test, General, GeneralShare);
    SmallVector<Instruction *> Settled = settledSites(GeneralShare);
    for (BasicBlock *Block : DoubtfulBlocks)
        ConstantFoldTerminator(Block);
    inlineCallbacks();
    if (Field && !Doubtful.empty())
        addOverlapTests(*Field, General);
    if (Chosen.Note.Values.empty()) {
        Tried[Site.At] = true;
    } else {
        reportDone(Transform::Values, *Site.At,
                   Twine("copied the loop for the ") + Site.noun() + " " +
                       Chosen.spell(Chosen.Note.Values.size()));
        for (Instruction *At : Settled)
            setNote(*At, {});
    }
    Analyses.invalidate(F, PreservedAnalyses::none());
}

const char *copyLoopByValue(const ValueSite &Site, double Executions, Untestable &Tried,
                            CostModel &Model) {
    FunctionAnalysisManager &Analyses = Model.Analyses;
    const LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(Model.F);
    Loop *Innermost = Loops.getLoopFor(Site.At->getParent()),
         *L = Model.firstLongLoop(Innermost, Executions);
    if (!L)
        return Innermost ? "its loop has too few iterations" : "it is not in a loop";
    // A constant stride saves nothing otherwise.
    if (Model.fears(Site.Kind == ValueKind::Stride && (L != Innermost || !mayVectorise(*L))))
        return "the loop would not be vectorised";
    std::optional<LoopValue> Operand = LoopValue::of(*Site.Operand, *L, Analyses);
    if (!Operand)
        return "it is not known before the loop";
    if (!canClone(L->getBlocks(), Loops))
        return "the loop cannot be copied";
    LoopCopier Copier(Site, *L, *Operand, Tried, Model);
    if (const char *WhyNot = Copier.choose(Executions))
        return WhyNot;
    Copier.copy();
    return nullptr;
}

} // namespace cobra
