#include "llvm-pass/relink/Continuations.h"

#include "llvm-pass/ir/Cloning.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"
#include "llvm-pass/relink/Layout.h"
#include "llvm-pass/relink/LiveState.h"
#include "llvm-pass/relink/Polls.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cobra {
namespace {

// A nested loop that has lasted this many iterations moves to its own continuation. So the code
// that was counted is the code that runs, and a short loop does not pay for the move.
constexpr uint64_t IterationsToMoveInnermost = 1024, IterationsToMoveNest = 32;

class ContinuationBuilder {
public:
    ContinuationBuilder(const LiveState &Saved, const Handover &Own)
        : F(*Own.Header->getParent()), Saved(Saved), Own(Own) {}

    Region build();

private:
    void declare();
    void copyBlocks();
    void copyBorder(const Handover &Next);
    void copyTables();
    void keepWaysFromInside(BasicBlock &Copy) const;
    void fetchInputs(IRBuilder<> &AtEntry);
    void returnThroughLiveState();
    GlobalVariable *buildExit();
    void handOver(BasicBlock &Block, const Handover &Next, ArrayRef<Value *> State);
    void poll(const Handover &Next);
    BasicBlock &copyOf(BasicBlock *Block) { return *cast<BasicBlock>(Map[Block]); }

    Function &F;
    const LiveState &Saved;
    const Handover &Own;
    Function *New = nullptr;
    ValueToValueMapTy Map;
    Value *FirstEpoch = nullptr;
    // Of all its long loops. It ends up in a register, since threads must not share a line.
    AllocaInst *AllIterations = nullptr;
    PHINode *Successor = nullptr; // the number of the continuation that goes on
};

} // namespace

// A variable whose life starts in a continuation must not share its place in the frame.
static void keepVariablesAlive(Function &F, const Handover &Next) {
    SmallPtrSet<const Value *, 8> Started;
    auto VariableOf = [](Instruction &Marker) {
        auto &Call = cast<CallBase>(Marker);
        return getUnderlyingObject(Call.getArgOperand(Call.arg_size() - 1));
    };
    for (BasicBlock *Block : Next.Blocks)
        for (Instruction &I : *Block)
            if (auto *Marker = dyn_cast<IntrinsicInst>(&I);
                Marker && Marker->getIntrinsicID() == Intrinsic::lifetime_start)
                Started.insert(VariableOf(I));
    for (Instruction &I : make_early_inc_range(instructions(F)))
        if (I.isLifetimeStartOrEnd() && Started.contains(VariableOf(I)))
            I.eraseFromParent();
}

void ContinuationBuilder::declare() {
    IRBuilder<> Types(F.getContext());
    New = Function::Create(FunctionType::get(Types.getInt32Ty(), {Types.getPtrTy()}, false),
                           GlobalValue::InternalLinkage, F.getName() + ".loop", F.getParent());
    AttrBuilder Kept(F.getContext(), F.getAttributes().getFnAttrs());
    for (auto Kind : {Attribute::NoReturn, Attribute::AlwaysInline, Attribute::AllocSize,
                      Attribute::AllocKind, Attribute::Cold})
        Kept.removeAttribute(Kind);
    New->addFnAttrs(Kept.removeAttribute("alloc-family").addAttribute(Attribute::NoInline));
    New->setComdat(F.getComdat());
    New->setSectionPrefix("unlikely");
    if (F.hasPersonalityFn())
        New->setPersonalityFn(F.getPersonalityFn());
}

// Before the copy's operands are mapped.
void ContinuationBuilder::keepWaysFromInside(BasicBlock &Copy) const {
    for (PHINode &Phi : Copy.phis())
        for (unsigned Way = Phi.getNumIncomingValues(); Way--;)
            if (!Own.Blocks.contains(Phi.getIncomingBlock(Way)))
                Phi.removeIncomingValue(Way, /*DeletePHIIfEmpty=*/false);
}

void ContinuationBuilder::copyBlocks() {
    for (BasicBlock *Copy : cloneBlocks(to_vector(Own.Blocks), Map, *New, "")) {
        keepWaysFromInside(*Copy);
        for (Instruction &I : make_early_inc_range(*Copy)) {
            dropDebugRecords(I);
            I.setMetadata(LLVMContext::MD_DIAssignID, nullptr);
            if (isLeftBehind(I))
                I.eraseFromParent();
        }
    }
}

// Its phis stay out of the map: the old values of an outer loop's are inputs.
void ContinuationBuilder::copyBorder(const Handover &Next) {
    IRBuilder<> Builder(BasicBlock::Create(F.getContext(), "", New));
    Map[Next.Header] = Builder.GetInsertBlock();
    for (PHINode &Phi : Next.Header->phis())
        Builder.Insert(Phi.clone());
    keepWaysFromInside(*Builder.GetInsertBlock());
    Builder.CreateUnreachable();
}

void ContinuationBuilder::copyTables() {
    for (BasicBlock &Block : F)
        if (BlockAddress *Label = BlockAddress::lookup(&Block))
            Map[Label] = Map.count(&Block) ? BlockAddress::get(&copyOf(&Block))
                                           : Constant::getNullValue(Label->getType());
    for (GlobalVariable *Table : Saved.labels().Tables) {
        auto *Copy = new GlobalVariable(*F.getParent(), Table->getValueType(), /*isConstant=*/true,
                                        GlobalValue::PrivateLinkage,
                                        MapValue(Table->getInitializer(), Map), "cobra.labels");
        Copy->setComdat(F.getComdat());
        Map[Table] = Copy;
    }
}

// All at once, so that a handover may overwrite any field.
void ContinuationBuilder::fetchInputs(IRBuilder<> &AtEntry) {
    for (Value *Carried : Own.Carried) {
        Value *Fetched = Saved.load(AtEntry, New->getArg(0), Carried);
        if (Own.defines(Carried))
            cast<PHINode>(Map[Carried])->addIncoming(Fetched, AtEntry.GetInsertBlock());
        else
            Map[Carried] = Fetched;
    }
    for (Instruction *I : Own.Remade)
        Map[I] = AtEntry.Insert(I->clone());
}

void ContinuationBuilder::returnThroughLiveState() {
    for (BasicBlock &Block : *New) {
        auto *Return = dyn_cast<ReturnInst>(Block.getTerminator());
        if (!Return)
            continue;
        IRBuilder<> Builder(Return);
        if (Value *Result = Return->getReturnValue())
            LiveState::storeResult(Builder, New->getArg(0), Result);
        Builder.CreateRet(Builder.getInt32(0));
        Return->eraseFromParent();
    }
}

// Iterations are reported only at a change of code, so each sum covers one side's turn in a trial.
GlobalVariable *ContinuationBuilder::buildExit() {
    auto NewBlock = [&] { return BasicBlock::Create(F.getContext(), "", New); };
    IRBuilder<> Builder(NewBlock());
    auto *Sum =
        new GlobalVariable(*F.getParent(), Builder.getInt64Ty(), /*isConstant=*/false,
                           GlobalValue::PrivateLinkage, Builder.getInt64(0), "cobra.iterations");
    Successor = Builder.CreatePHI(Builder.getInt32Ty(), 2);
    Value *Iterations = Builder.CreateLoad(Builder.getInt64Ty(), AllIterations);
    BasicBlock *Tell = NewBlock(), *Carry = NewBlock();
    Builder.CreateCondBr(Builder.CreateICmpNE(readEpoch(Builder), FirstEpoch), Tell, Carry);
    Builder.SetInsertPoint(Tell);
    Builder.CreateAtomicRMW(AtomicRMWInst::Add, Sum, Iterations, Align(8),
                            AtomicOrdering::Monotonic);
    LiveState::storeIterations(Builder, New->getArg(0), Builder.getInt64(0));
    Builder.CreateRet(Successor);
    Builder.SetInsertPoint(Carry);
    LiveState::storeIterations(Builder, New->getArg(0), Iterations);
    Builder.CreateRet(Successor);
    return Sum;
}

// What this continuation does not define is in the live state already.
void ContinuationBuilder::handOver(BasicBlock &Block, const Handover &Next,
                                   ArrayRef<Value *> State) {
    IRBuilder<> Builder(&Block);
    for (auto [Phi, Now] : zip(Next.Header->phis(), State))
        Saved.store(Builder, New->getArg(0), &Phi, Now);
    for (Value *Carried : Next.Carried)
        if (Own.defines(Carried) && !Next.isState(Carried))
            Saved.store(Builder, New->getArg(0), Carried, Map[Carried]);
    Builder.CreateBr(Successor->getParent());
    Successor->addIncoming(Builder.getInt32(Next.Number), &Block);
}

void ContinuationBuilder::poll(const Handover &Next) {
    BasicBlock &Head = copyOf(Next.Header);
    Poll Site(Head);
    IRBuilder<> Builder(Head.getTerminator());
    Value *Before = Builder.CreateLoad(Builder.getInt64Ty(), AllIterations);
    Builder.CreateStore(Builder.CreateAdd(Before, Builder.getInt64(1)), AllIterations);
    Value *Expected = FirstEpoch;
    if (&Next != &Own) {
        // Epochs only rise, so the one test also fails when the loop has lasted.
        Value *Iterations = Site.countIterations();
        Builder.SetInsertPoint(Head.getTerminator());
        Iterations = Builder.CreateUDiv(
            Iterations,
            Builder.getInt64(Next.IsInnermost ? IterationsToMoveInnermost : IterationsToMoveNest));
        Expected =
            Builder.CreateSub(FirstEpoch, Builder.CreateTrunc(Iterations, FirstEpoch->getType()));
    }
    handOver(Site.leaveUnless(Expected), Next, Site.state());
}

// The copy keeps its lines, and has no variables.
static void giveOwnSubprogram(Function &Copy, const DISubprogram &Original) {
    DISubprogram *Own = MDNode::replaceWithDistinct(Original.clone());
    dropRetainedNodes(*Own);
    Own->replaceLinkageName(nullptr);
    Copy.setSubprogram(Own);
    DenseMap<const MDNode *, MDNode *> Cache;
    auto Move = [&](const DebugLoc &Place) {
        return DebugLoc::replaceInlinedAtSubprogram(Place, *Own, Copy.getContext(), Cache);
    };
    for (Instruction &I : instructions(Copy)) {
        if (I.getDebugLoc())
            I.setDebugLoc(Move(I.getDebugLoc()));
        updateLoopMetadataDebugLocations(I, [&](Metadata *Item) -> Metadata * {
            auto *Place = dyn_cast_or_null<DILocation>(Item);
            return Place ? Move(Place).get() : Item;
        });
    }
}

Region ContinuationBuilder::build() {
    declare();
    IRBuilder<> AtEntry(BasicBlock::Create(F.getContext(), "", New));
    copyBlocks();
    for (const Handover *Next : Own.Borders)
        copyBorder(*Next);
    copyTables();
    AllIterations = AtEntry.CreateAlloca(AtEntry.getInt64Ty());
    FirstEpoch = readEpoch(AtEntry);
    fetchInputs(AtEntry);
    AtEntry.CreateStore(LiveState::loadIterations(AtEntry, New->getArg(0)), AllIterations);
    AtEntry.CreateBr(Own.Header);
    remapInstructionsInBlocks(to_vector(make_pointer_range(*New)), Map);
    returnThroughLiveState();
    GlobalVariable *Iterations = buildExit();
    for (const Handover *Next : Own.Borders) {
        BasicBlock &Block = copyOf(Next->Header);
        Block.back().eraseFromParent();
        handOver(Block, *Next, to_vector_of<Value *>(make_pointer_range(Block.phis())));
    }
    for (const Handover &Next : Saved.handovers())
        if (Own.Blocks.contains(Next.Header))
            poll(Next);
    DominatorTree Dominators(*New);
    PromoteMemToReg({AllIterations}, Dominators);
    if (const DISubprogram *Source = F.getSubprogram())
        giveOwnSubprogram(*New, *Source);
    return {New, Iterations};
}

// Calls one continuation after another, until one gives the function's result.
static PHINode *buildDispatch(IRBuilder<> &Builder, Value *Start, ArrayRef<Region> Made) {
    Function &F = *Builder.GetInsertBlock()->getParent();
    auto NewBlock = [&] { return BasicBlock::Create(F.getContext(), "", &F); };
    Builder.SetInsertPoint(NewBlock());
    PHINode *Number = Builder.CreatePHI(Builder.getInt32Ty(), 2 * Made.size());
    SwitchInst *Choice = Builder.CreateSwitch(Number, NewBlock());
    for (auto [Index, Next] : enumerate(Made)) {
        Builder.SetInsertPoint(NewBlock());
        Choice->addCase(Builder.getInt32(Index + 1), Builder.GetInsertBlock());
        Number->addIncoming(Builder.CreateCall(Next.F, {Start}), Builder.GetInsertBlock());
        Builder.CreateBr(Number->getParent());
    }
    Builder.SetInsertPoint(Choice->getDefaultDest());
    Type *Result = F.getReturnType();
    Builder.CreateRet(Result->isVoidTy() ? nullptr : LiveState::loadResult(Builder, Start, Result));
    return Number;
}

static void pollInOriginal(Function &F, const LiveState &Saved, ArrayRef<Region> Made) {
    IRBuilder<> Builder(&afterVariables(F.getEntryBlock()));
    Value *Start = Saved.allocate(Builder), *FirstEpoch = readEpoch(Builder);
    if (DISubprogram *Source = F.getSubprogram())
        Builder.SetCurrentDebugLocation(
            DILocation::get(F.getContext(), Source->getLine(), 0, Source));
    PHINode *Number = buildDispatch(Builder, Start, Made);
    for (const Handover &Next : Saved.handovers()) {
        Poll Site(*Next.Header);
        Builder.SetInsertPoint(&Site.leaveUnless(FirstEpoch));
        for (auto [Phi, Now] : zip(Next.Header->phis(), Site.state()))
            Saved.store(Builder, Start, &Phi, Now);
        for (Value *Carried : Next.Carried)
            if (!Next.isState(Carried))
                Saved.store(Builder, Start, Carried, Carried);
        LiveState::storeIterations(Builder, Start, Builder.getInt64(0));
        Builder.CreateBr(Number->getParent());
        Number->addIncoming(Builder.getInt32(Next.Number), Builder.GetInsertBlock());
    }
}

SmallVector<Region> makeContinuations(Function &F, FunctionAnalysisManager &Analyses) {
    SmallVector<Region> Made;
    SmallVector<LongLoop> Loops = findLongLoops(F, Analyses);
    if (Loops.empty())
        return Made;
    Analyses.invalidate(F, PreservedAnalyses::none());
    LiveState Saved(F, Loops);
    if (Saved.handovers().empty())
        return Made;
    for (auto Kind : {Attribute::Memory, Attribute::NoSync, Attribute::Speculatable})
        F.removeFnAttr(Kind);
    for (const Handover &Next : Saved.handovers()) {
        keepVariablesAlive(F, Next);
        Made.push_back(ContinuationBuilder(Saved, Next).build());
    }
    pollInOriginal(F, Saved, Made);
    return Made;
}

} // namespace cobra
