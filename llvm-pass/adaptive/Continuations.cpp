#include "llvm-pass/adaptive/Continuations.h"

#include "llvm-pass/Instructions.h"
#include "llvm-pass/adaptive/Layout.h"
#include "llvm-pass/adaptive/Parcel.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cobra {
namespace {

// A nested loop that has lasted this many laps moves to its own continuation. So the code that was
// counted is the code that runs, and a short loop does not pay for the move.
constexpr uint64_t LapsToMoveInnermost = 1024, LapsToMoveNest = 32;

class ContinuationBuilder {
public:
    ContinuationBuilder(const Parcel &Cargo, const Handover &Own)
        : F(*Own.Header->getParent()), Cargo(Cargo), Own(Own) {}

    Region build();

private:
    void declare();
    void copyBlocks();
    void copyBorder(const Handover &Next);
    void copyTables();
    void keepWaysFromInside(BasicBlock &Copy) const;
    void fetchInputs(IRBuilder<> &AtEntry);
    void returnThroughParcel();
    PHINode *countLaps(BasicBlock &Head, Value *First) const;
    GlobalVariable *buildExit(Value *Laps);
    void handOver(BasicBlock &Block, const Handover &Next, BasicBlock &PhiHolder);
    void poll(const Handover &Next);
    BasicBlock &copyOf(BasicBlock *Block) { return *cast<BasicBlock>(Map[Block]); }

    Function &F;
    const Parcel &Cargo;
    const Handover &Own;
    Function *New = nullptr;
    ValueToValueMapTy Map;
    DominatorTree Dominators; // of the copy
    Value *FirstEpoch = nullptr;
    PHINode *Successor = nullptr; // the number of the continuation that goes on
};

} // namespace

static Value *readEpoch(IRBuilder<> &Builder) {
    Module &M = *Builder.GetInsertBlock()->getModule();
    LoadInst *Load = Builder.CreateLoad(
        Builder.getInt32Ty(), declareHidden(M, COBRA_SPELL(COBRA_EPOCH)), /*isVolatile=*/true);
    Load->setNoSanitizeMetadata();
    return Load;
}

// Ends the header, which holds only phis, with a test. Returns the empty block for leaving.
static BasicBlock *insertPoll(BasicBlock &Header, Value *FirstEpoch, Value *MustLeave) {
    BasicBlock *Exit = BasicBlock::Create(Header.getContext(), "", Header.getParent());
    IRBuilder<> Builder(Header.getTerminator());
    Value *HasChanged = Builder.CreateICmpNE(readEpoch(Builder), FirstEpoch);
    Builder.CreateCondBr(MustLeave ? Builder.CreateOr(HasChanged, MustLeave) : HasChanged, Exit,
                         Header.getSingleSuccessor(),
                         MDBuilder(Header.getContext()).createUnlikelyBranchWeights());
    Header.back().eraseFromParent();
    return Exit;
}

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
    for (BasicBlock *Block : Own.Blocks) {
        BasicBlock *Copy = CloneBasicBlock(Block, Map, "", New);
        Map[Block] = Copy;
        keepWaysFromInside(*Copy);
        for (Instruction &I : make_early_inc_range(*Copy)) {
            I.dropDbgRecords();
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
    for (GlobalVariable *Table : Cargo.labels().Tables) {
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
        Value *Fetched = Cargo.load(AtEntry, New->getArg(0), Carried);
        if (Own.defines(Carried))
            cast<PHINode>(Map[Carried])->addIncoming(Fetched, AtEntry.GetInsertBlock());
        else
            Map[Carried] = Fetched;
    }
    for (Instruction *I : Own.Remade)
        Map[I] = AtEntry.Insert(I->clone());
}

void ContinuationBuilder::returnThroughParcel() {
    for (BasicBlock &Block : *New) {
        auto *Return = dyn_cast<ReturnInst>(Block.getTerminator());
        if (!Return)
            continue;
        IRBuilder<> Builder(Return);
        if (Value *Result = Return->getReturnValue())
            Parcel::storeResult(Builder, New->getArg(0), Result);
        Builder.CreateRet(Builder.getInt32(0));
        Return->eraseFromParent();
    }
}

// In a register, since threads that share a loop must not share a line.
PHINode *ContinuationBuilder::countLaps(BasicBlock &Head, Value *First) const {
    IRBuilder<> Builder(&Head, Head.begin());
    PHINode *Laps = Builder.CreatePHI(Builder.getInt64Ty(), 2);
    Builder.SetInsertPoint(Head.getTerminator());
    Value *More = Builder.CreateAdd(Laps, Builder.getInt64(1));
    for (BasicBlock *From : predecessors(&Head))
        Laps->addIncoming(Dominators.dominates(&Head, From) ? More : First, From);
    return Laps;
}

// Laps are told only at a change of code, so each sum is that of a whole turn of a trial.
GlobalVariable *ContinuationBuilder::buildExit(Value *Laps) {
    auto NewBlock = [&] { return BasicBlock::Create(F.getContext(), "", New); };
    IRBuilder<> Builder(NewBlock());
    auto *Sum = new GlobalVariable(*F.getParent(), Builder.getInt64Ty(), /*isConstant=*/false,
                                   GlobalValue::PrivateLinkage, Builder.getInt64(0), "cobra.laps");
    Successor = Builder.CreatePHI(Builder.getInt32Ty(), 2);
    BasicBlock *Tell = NewBlock(), *Carry = NewBlock();
    Builder.CreateCondBr(Builder.CreateICmpNE(readEpoch(Builder), FirstEpoch), Tell, Carry);
    Builder.SetInsertPoint(Tell);
    Builder.CreateAtomicRMW(AtomicRMWInst::Add, Sum, Laps, Align(8), AtomicOrdering::Monotonic);
    Parcel::storeLaps(Builder, New->getArg(0), Builder.getInt64(0));
    Builder.CreateRet(Successor);
    Builder.SetInsertPoint(Carry);
    Parcel::storeLaps(Builder, New->getArg(0), Laps);
    Builder.CreateRet(Successor);
    return Sum;
}

// What this continuation does not define is in the parcel already.
void ContinuationBuilder::handOver(BasicBlock &Block, const Handover &Next, BasicBlock &PhiHolder) {
    IRBuilder<> Builder(&Block);
    auto Phis = to_vector(make_pointer_range(PhiHolder.phis()));
    auto Originals = to_vector(make_pointer_range(Next.Header->phis()));
    for (auto [Original, Copy] : zip(reverse(Originals), reverse(Phis)))
        Cargo.store(Builder, New->getArg(0), Original, Copy);
    for (Value *Carried : Next.Carried)
        if (Own.defines(Carried) && !Next.isState(Carried))
            Cargo.store(Builder, New->getArg(0), Carried, Map[Carried]);
    Builder.CreateBr(Successor->getParent());
    Successor->addIncoming(Builder.getInt32(Next.Number), &Block);
}

void ContinuationBuilder::poll(const Handover &Next) {
    BasicBlock &Head = copyOf(Next.Header);
    Value *HasLasted = nullptr;
    if (&Next != &Own) {
        IRBuilder<> Builder(Head.getTerminator());
        HasLasted = Builder.CreateICmpEQ(
            countLaps(Head, Builder.getInt64(0)),
            Builder.getInt64(Next.IsInnermost ? LapsToMoveInnermost : LapsToMoveNest));
    }
    handOver(*insertPoll(Head, FirstEpoch, HasLasted), Next, Head);
}

// The copy keeps its lines, and has no variables.
static void giveOwnSubprogram(Function &Copy, const DISubprogram &Original) {
    DISubprogram *Own = MDNode::replaceWithDistinct(Original.clone());
    Own->replaceRetainedNodes(DINodeArray());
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
    fetchInputs(AtEntry);
    FirstEpoch = readEpoch(AtEntry);
    Value *EarlierLaps = Parcel::loadLaps(AtEntry, New->getArg(0));
    AtEntry.CreateBr(Own.Header);
    remapInstructionsInBlocks(to_vector(make_pointer_range(*New)), Map);
    returnThroughParcel();
    Dominators.recalculate(*New);
    GlobalVariable *Laps = buildExit(countLaps(copyOf(Own.Header), EarlierLaps));
    for (const Handover *Next : Own.Borders) {
        BasicBlock &Block = copyOf(Next->Header);
        Block.back().eraseFromParent();
        handOver(Block, *Next, Block);
    }
    for (const Handover &Next : Cargo.handovers())
        if (Own.Blocks.contains(Next.Header))
            poll(Next);
    if (const DISubprogram *Source = F.getSubprogram())
        giveOwnSubprogram(*New, *Source);
    return {New, Laps};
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
    Builder.CreateRet(Result->isVoidTy() ? nullptr : Parcel::loadResult(Builder, Start, Result));
    return Number;
}

static void pollInOriginal(Function &F, const Parcel &Cargo, ArrayRef<Region> Made) {
    IRBuilder<> Builder(&afterVariables(F.getEntryBlock()));
    Value *Start = Cargo.allocate(Builder), *FirstEpoch = readEpoch(Builder);
    if (DISubprogram *Source = F.getSubprogram())
        Builder.SetCurrentDebugLocation(
            DILocation::get(F.getContext(), Source->getLine(), 0, Source));
    PHINode *Number = buildDispatch(Builder, Start, Made);
    for (const Handover &Next : Cargo.handovers()) {
        Builder.SetInsertPoint(insertPoll(*Next.Header, FirstEpoch, nullptr));
        for (Value *Carried : Next.Carried)
            Cargo.store(Builder, Start, Carried, Carried);
        Parcel::storeLaps(Builder, Start, Builder.getInt64(0));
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
    Parcel Cargo(F, Loops);
    if (Cargo.handovers().empty())
        return Made;
    for (auto Kind : {Attribute::Memory, Attribute::NoSync, Attribute::Speculatable})
        F.removeFnAttr(Kind);
    for (const Handover &Next : Cargo.handovers()) {
        keepVariablesAlive(F, Next);
        Made.push_back(ContinuationBuilder(Cargo, Next).build());
    }
    pollInOriginal(F, Cargo, Made);
    return Made;
}

} // namespace cobra
