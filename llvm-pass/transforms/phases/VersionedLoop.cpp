#include "llvm-pass/transforms/phases/VersionedLoop.h"

#include "llvm-pass/instrument/probes/LowerProbes.h"
#include "llvm-pass/ir/Weights.h"
#include "llvm-pass/transforms/CostModel.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cobra {

// No version may look cold, or it would be built for size.
constexpr double LeastVersionWeight = 0.15;

// Pauses are weighted as this rare beside real exits, so that they leave the counts as they were.
constexpr uint32_t ExitsAPause = 16;

// Each exit that ends a stretch takes code. One that does not only leaves its iterations uncounted.
constexpr size_t MostCountedExits = 8;

VersionedLoop::VersionedLoop(const Loop &General, FunctionAnalysisManager &Analyses)
    : Counted(TripCount::of(General, Analyses)), Place(General.getStartLoc()),
      MeanTripCount(CostModel(*General.getHeader()->getParent(), Analyses).tripCount(General)) {
    BasicBlock *Header = General.getHeader();
    add({Header, SmallVector<PHINode *>(make_pointer_range(Header->phis())),
         SmallVector<BasicBlock *>(General.blocks())},
        0);
}

void VersionedLoop::add(LoopCopy Copy, double Share) {
    if (Copy.HasOwnTest)
        Counted.reset();
    for (const BasicBlock *Block : Copy.Blocks)
        Owner[Block] = Versions.size();
    Versions.push_back({std::move(Copy), std::max(Share, LeastVersionWeight)});
}

// Makes the way from the general loop's entries into every version. Returns the stretch's
// iterations.
Value *VersionedLoop::buildSelector(const Slot &Own) {
    const LoopCopy &General = Versions.front().Copy;
    Function *F = General.Header->getParent();
    SetVector<BasicBlock *> Entries;
    for (BasicBlock *From : predecessors(General.Header))
        if (!holds(From))
            Entries.insert(From);
    BasicBlock *Before = SplitBlockPredecessors(General.Header, Entries.getArrayRef(), ".before");
    Selector = BasicBlock::Create(F->getContext(), "cobra.selector", F, General.Header);
    Before->getTerminator()->setSuccessor(0, Selector);
    IRBuilder<> Builder(Before->getTerminator());
    Builder.SetCurrentDebugLocation(Place);
    Value *Limit = Counted ? Counted->Bound.readEarly(Builder) : nullptr;
    Builder.SetInsertPoint(Selector);
    for (PHINode *Phi : General.State) {
        AtSelector.push_back(Builder.CreatePHI(Phi->getType(), 2));
        AtSelector.back()->addIncoming(Phi->removeIncomingValue(Before), Before);
    }
    Value *Iterations = Own.beginStretch(Builder);
    if (Counted)
        Iterations = Counted->surelyLeft(
            Builder, AtSelector[find(General.State, Counted->Counter) - General.State.begin()],
            Limit, Iterations);
    SwitchInst *Choice = Builder.CreateSwitch(Own.version(Builder), General.Header);
    SmallVector<double> Shares;
    for (auto [Number, Each] : enumerate(Versions)) {
        if (Number)
            Choice->addCase(Builder.getInt64(Number), Each.Copy.Header);
        for (auto [Phi, Now] : zip(Each.Copy.State, AtSelector))
            Phi->addIncoming(Now, Choice->getParent());
        Shares.push_back(Each.Share);
    }
    setShares(*Choice, Shares);
    return Iterations;
}

// Sends a version to the pause after so many iterations. Returns the block that goes there.
BasicBlock *VersionedLoop::limitIterations(Version &Each, Value *Iterations) {
    BasicBlock *Header = Each.Copy.Header;
    IRBuilder<> Builder(Header, Header->begin());
    // It counts down, as a prefetch's look ahead does, so that the two share a register.
    PHINode *Left = Builder.CreatePHI(Builder.getInt64Ty(), 2, "cobra.left");
    Builder.SetInsertPoint(Header, Header->getFirstInsertionPt());
    Builder.SetCurrentDebugLocation(Place);
    Value *Later = Builder.CreateNSWSub(Left, Builder.getInt64(1));
    Each.Done = Builder.CreateSub(Iterations, Later);
    for (BasicBlock *From : predecessors(Header))
        Left->addIncoming(holds(From) ? Later : Iterations, From);
    Value *HasIteration = Builder.CreateIsNotNull(Left);
    MDBuilder Weights(Header->getContext());
    auto Passes = uint32_t(std::clamp(MeanTripCount * ExitsAPause, 1024.0, double(INT32_MAX)));
    if (!Counted) {
        BasicBlock *Rest = Header->splitBasicBlock(Builder.GetInsertPoint());
        Owner[Rest] = Owner.lookup(Header);
        ReplaceInstWithInst(Header->getTerminator(), BranchInst::Create(Rest, Pause, HasIteration));
        Header->getTerminator()->setMetadata(LLVMContext::MD_prof,
                                             Weights.createBranchWeights(Passes, 1));
        return Header;
    }
    // The loop's own test is left to tell a pause from the end.
    auto *Test = cast<BranchInst>(Header->getTerminator());
    if (!holds(Test->getSuccessor(0))) {
        Builder.SetInsertPoint(Test);
        Test->setCondition(Builder.CreateNot(Test->getCondition()));
        Test->swapSuccessors();
    }
    BasicBlock *Exit = Test->getSuccessor(1);
    auto *Check =
        BasicBlock::Create(Header->getContext(), "cobra.check", Header->getParent(), Pause);
    Owner[Check] = Owner.lookup(Header);
    Builder.SetInsertPoint(Check);
    Builder.CreateCondBr(Test->getCondition(), Pause, Exit,
                         Weights.createBranchWeights(1, ExitsAPause));
    Exit->replacePhiUsesWith(Header, Check);
    Test->setCondition(HasIteration);
    Test->setSuccessor(1, Check);
    // A phase may have seen no end of the loop, which would make it look short.
    uint64_t Stays, Leaves;
    if (!extractBranchWeights(*Test, Stays, Leaves) || !Leaves)
        Test->setMetadata(LLVMContext::MD_prof,
                          Weights.createBranchWeights(Passes / ExitsAPause, 1));
    return Check;
}

// All ways into `Block` come from versions. It ends with a jump.
void VersionedLoop::endStretchAt(BasicBlock &Block, const Slot &Own) {
    IRBuilder<> Builder(&Block, Block.begin());
    PHINode *Done = Builder.CreatePHI(Builder.getInt64Ty(), Versions.size(), "cobra.done");
    for (BasicBlock *From : predecessors(&Block))
        Done->addIncoming(Versions[Owner.lookup(From)].Done, From);
    Builder.SetInsertPoint(Block.getTerminator());
    Builder.SetCurrentDebugLocation(Place);
    Own.endStretch(Builder, Done);
}

void VersionedLoop::addSelector() {
    Function &F = *Versions.front().Copy.Header->getParent();
    if (!Place && F.getSubprogram())
        Place = DILocation::get(F.getContext(), 0, 0, F.getSubprogram());
    SetVector<BasicBlock *> Exits;
    for (BasicBlock *Block : Versions.front().Copy.Blocks)
        for (BasicBlock *Next : successors(Block))
            if (!holds(Next) && !Next->isEHPad() && !isa<UnreachableInst>(Next->getTerminator()))
                Exits.insert(Next);
    Slot Own(F, Place, Versions.size());
    Value *Iterations = buildSelector(Own);
    Pause = BasicBlock::Create(F.getContext(), "cobra.pause", &F);
    IRBuilder<> Builder(Pause);
    for (PHINode *Phi : AtSelector)
        Phi->addIncoming(AtPause.emplace_back(Builder.CreatePHI(Phi->getType(), Versions.size())),
                         Pause);
    Builder.CreateBr(Selector);
    for (Version &Each : Versions) {
        BasicBlock *From = limitIterations(Each, Iterations);
        for (auto [Phi, Now] : zip(AtPause, Each.Copy.State))
            Phi->addIncoming(Now, From);
    }
    endStretchAt(*Pause, Own);
    for (BasicBlock *Exit : Exits.getArrayRef().take_front(MostCountedExits)) {
        SetVector<BasicBlock *> Leaving;
        for (BasicBlock *From : predecessors(Exit))
            if (holds(From))
                Leaving.insert(From);
        endStretchAt(*SplitBlockPredecessors(Exit, Leaving.getArrayRef(), ".after"), Own);
    }
    forgetMemoryEffects(F);
}

} // namespace cobra
