#include "llvm-pass/instrument/sampled/TwinBodies.h"

#include "llvm-pass/instrument/probes/PathProbes.h"
#include "llvm-pass/ir/Cloning.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/SSAUpdaterBulk.h"

using namespace llvm;

namespace cobra {
namespace {

// Values that cross gates, times blocks: repairing them takes about a second.
constexpr uint64_t MostRepairs = 4'000'000;

class Twinner {
public:
    explicit Twinner(Function &F) : F(F) {}

    TwinBodies run(ArrayRef<LoopEdge> BackEdges);

private:
    void shareUpTo(Instruction &First);
    void findCrossingValues();
    void sinkAddresses();
    void copyBlocks();
    Value *twinOf(Value *Original) const;
    void openGate(BasicBlock &Target, ArrayRef<BasicBlock *> Blocks);
    void findGatedLoops();
    void joinEntries(BasicBlock &Header, ArrayRef<BasicBlock *> Latches);
    void copyLabels(GlobalVariable &Table);
    void repairValues();

    Function &F;
    // By header, the latches that may still lead straight to it.
    MapVector<BasicBlock *, SmallVector<BasicBlock *>> GatedLoops;
    SetVector<BasicBlock *> Shared; // not copied; they hold only variables, phis and a jump
    SmallVector<BasicBlock *> GateBlocks;
    SmallVector<Instruction *>
        Crossing; // values that may be made in one copy and used in the other
    ValueToValueMapTy Map;
    TwinBodies Result;
};

} // namespace

// Adds the loads that a label comes from. False if it may come from anything else.
static bool findLoads(Value *Label, SmallPtrSetImpl<Value *> &Seen) {
    auto *Phi = dyn_cast<PHINode>(Label);
    if (!Seen.insert(Label).second || isa<LoadInst>(Label))
        return true;
    return Phi && all_of(Phi->incoming_values(), [&](Value *Way) { return findLoads(Way, Seen); });
}

static GlobalVariable *labelTable(const Function &F) {
    SmallPtrSet<Value *, 8> Sources;
    for (const BasicBlock &Block : F)
        if (const auto *Jump = dyn_cast<IndirectBrInst>(Block.getTerminator()))
            if (!findLoads(Jump->getOperand(0), Sources))
                return nullptr;
    SmallVector<const Value *> Objects;
    for (Value *Source : Sources)
        if (auto *Load = dyn_cast<LoadInst>(Source))
            getUnderlyingObjects(Load->getPointerOperand(), Objects);
    if (Objects.empty() || !all_equal(Objects) || F.hasComdat())
        return nullptr;
    const auto *Table = dyn_cast<GlobalVariable>(Objects.front());
    if (!Table || !Table->isConstant() || !Table->hasDefinitiveInitializer() ||
        !isa<ConstantArray>(Table->getInitializer()))
        return nullptr;
    // Any other use of a label could tell the two copies apart.
    auto IsOnlyListed = [&](const BasicBlock &Block) {
        const BlockAddress *Label = BlockAddress::lookup(&Block);
        return !Label ||
               all_of(Label->users(), [&](const User *U) { return U == Table->getInitializer(); });
    };
    return all_of(F, IsOnlyListed) ? const_cast<GlobalVariable *>(Table) : nullptr;
}

bool sharesLabels(const Function &F) {
    return any_of(F, [](const BasicBlock &Block) { return Block.hasAddressTaken(); }) &&
           !labelTable(F);
}

// The address that a label was loaded from.
static Value *slotOf(Value *Label, DenseMap<Value *, Value *> &Slots) {
    if (auto *Load = dyn_cast<LoadInst>(Label))
        return Load->getPointerOperand();
    if (Value *Known = Slots.lookup(Label))
        return Known;
    auto *Phi = cast<PHINode>(Label);
    PHINode *Slot = IRBuilder<>(Phi).CreatePHI(Phi->getType(), Phi->getNumIncomingValues());
    Slots[Label] = Slot;
    for (auto [Way, From] : zip(Phi->incoming_values(), Phi->blocks()))
        Slot->addIncoming(slotOf(Way, Slots), From);
    return Slot;
}

// A label is then never live at a gate.
static void loadLabelsLast(Function &F) {
    DenseMap<Value *, Value *> Slots;
    for (BasicBlock &Block : F)
        if (auto *Jump = dyn_cast<IndirectBrInst>(Block.getTerminator()))
            Jump->setAddress(IRBuilder<>(Jump).CreateLoad(Jump->getAddress()->getType(),
                                                          slotOf(Jump->getAddress(), Slots)));
}

void Twinner::copyLabels(GlobalVariable &Table) {
    SmallVector<Constant *> Labels;
    for (Value *Entry : Table.getInitializer()->operand_values()) {
        auto *Label = dyn_cast<BlockAddress>(Entry);
        Labels.push_back(Label && Label->getFunction() == &F
                             ? BlockAddress::get(cast<BasicBlock>(twinOf(Label->getBasicBlock())))
                             : cast<Constant>(Entry));
    }
    auto *Copy =
        new GlobalVariable(*F.getParent(), Table.getValueType(), true, GlobalValue::PrivateLinkage,
                           ConstantArray::get(cast<ArrayType>(Table.getValueType()), Labels),
                           Table.getName() + ".twin");
    for (BasicBlock *Block : Result.Twin) {
        auto *Jump = dyn_cast<IndirectBrInst>(Block->getTerminator());
        if (!Jump)
            continue;
        auto *Load = cast<LoadInst>(Jump->getAddress());
        IRBuilder<> Builder(Load);
        Value *Offset =
            Builder.CreatePtrDiff(Builder.getInt8Ty(), Load->getPointerOperand(), &Table);
        Load->setOperand(0, Builder.CreateGEP(Builder.getInt8Ty(), Copy, Offset));
    }
}

static BasicBlock *blockOf(const Use &Operand) {
    auto *User = cast<Instruction>(Operand.getUser());
    auto *Phi = dyn_cast<PHINode>(User);
    return Phi ? Phi->getIncomingBlock(Operand) : User->getParent();
}

void Twinner::shareUpTo(Instruction &First) {
    BasicBlock *Head = First.getParent();
    Head->splitBasicBlock(&First);
    Shared.insert(Head);
    GateBlocks.push_back(Head);
}

// Only a value whose block dominates a gate or a shared block can be live there.
void Twinner::findCrossingValues() {
    DominatorTree Dominators(F);
    Crossing.clear();
    SetVector<BasicBlock *> Above;
    for (BasicBlock *Block : concat<BasicBlock *const>(ArrayRef(GateBlocks), Shared.getArrayRef()))
        for (auto *Node = Dominators[Block]; Node && Above.insert(Node->getBlock());)
            Node = Node->getIDom();
    for (BasicBlock *Block : Above)
        for (Instruction &I : *Block)
            if (!Shared.contains(Block) && I.isUsedOutsideOfBlock(Block))
                Crossing.push_back(&I);
}

// An address that came through a gate would need a register; made where it is used, it needs none.
void Twinner::sinkAddresses() {
    for (Instruction *Value : Crossing) {
        auto *Address = dyn_cast<GetElementPtrInst>(Value);
        if (!Address || !Address->hasAllConstantIndices())
            continue;
        DenseMap<BasicBlock *, Instruction *> Copies = {{Address->getParent(), Address}};
        for (Use &Operand : make_early_inc_range(Address->uses())) {
            BasicBlock *Block = blockOf(Operand);
            Instruction *&Copy = Copies[Block];
            if (!Copy)
                Copy = IRBuilder<>(Block, Block->getFirstInsertionPt()).Insert(Address->clone());
            Operand.set(Copy);
        }
    }
}

Value *Twinner::twinOf(Value *Original) const {
    Value *Twin = isa<Instruction, BasicBlock>(Original) ? Map.lookup(Original) : nullptr;
    return Twin ? Twin : Original;
}

void Twinner::copyBlocks() {
    SmallVector<BasicBlock *> Own(make_pointer_range(F));
    erase_if(Own, [&](BasicBlock *Block) { return Shared.contains(Block); });
    append_range(Result.Twin, cloneBlocks(Own, Map, F, ".twin"));
    remapInstructionsInBlocks(Result.Twin, Map);
    for (BasicBlock *Block : Shared)
        for (PHINode &Phi : Block->phis())
            for (unsigned Way : seq(Phi.getNumIncomingValues()))
                if (!Shared.contains(Phi.getIncomingBlock(Way)))
                    Phi.addIncoming(twinOf(Phi.getIncomingValue(Way)),
                                    cast<BasicBlock>(twinOf(Phi.getIncomingBlock(Way))));
}

void Twinner::openGate(BasicBlock &Target, ArrayRef<BasicBlock *> Blocks) {
    Value *Unknown = PoisonValue::get(Type::getInt1Ty(F.getContext()));
    auto *TwinTarget = cast<BasicBlock>(twinOf(&Target));
    auto *Decide = BasicBlock::Create(F.getContext(), "cobra.decide", &F, TwinTarget);
    IRBuilder<> Builder(Decide);
    for (PHINode &Phi : Target.phis()) {
        auto *TwinPhi = cast<PHINode>(twinOf(&Phi));
        PHINode *Joined = Builder.CreatePHI(Phi.getType(), 2 * Blocks.size());
        for (BasicBlock *Block : Blocks) {
            Joined->addIncoming(Phi.getIncomingValueForBlock(Block), Block);
            auto *Twin = cast<BasicBlock>(twinOf(Block));
            Joined->addIncoming(TwinPhi->removeIncomingValue(Twin, /*DeletePHIIfEmpty=*/false),
                                Twin);
        }
        Phi.addIncoming(Joined, Decide);
        TwinPhi->addIncoming(Joined, Decide);
    }
    Gate &New = Result.Gates.emplace_back();
    Builder.SetCurrentDebugLocation(Blocks.front()->getTerminator()->getDebugLoc());
    New.Decision = Builder.CreateCondBr(Unknown, TwinTarget, &Target);
    for (BasicBlock *Block : Blocks) {
        New.Plain.push_back(BranchInst::Create(Decide, &Target, Unknown));
        New.Plain.back()->copyMetadata(*Block->getTerminator(), LLVMContext::MD_loop);
        ReplaceInstWithInst(Block->getTerminator(), New.Plain.back());
        if (Shared.contains(Block))
            continue;
        New.Twin.push_back(BranchInst::Create(Decide));
        ReplaceInstWithInst(cast<BasicBlock>(twinOf(Block))->getTerminator(), New.Twin.back());
    }
}

void Twinner::findGatedLoops() {
    DominatorTree Dominators(F);
    LoopInfo Loops(Dominators);
    for (BasicBlock *Block : GateBlocks) {
        BasicBlock *Target = Block->getSingleSuccessor();
        for (Loop *L = Loops.getLoopFor(Target); L; L = L->getParentLoop()) {
            BasicBlock *Header = L->getHeader();
            if (Header->isEHPad())
                continue;
            if (GatedLoops.insert({Header, {}}).second)
                L->getLoopLatches(GatedLoops[Header]);
            if (Header != Target)
                GatedLoops[Header].clear();
        }
    }
}

// Gives each way into `Header` a block of its own.
static SmallVector<BasicBlock *> splitEntries(BasicBlock &Header, ArrayRef<BasicBlock *> Spared) {
    SmallVector<BasicBlock *> Ways;
    for (BasicBlock *From : SetVector<BasicBlock *>(pred_begin(&Header), pred_end(&Header))) {
        Instruction &End = *From->getTerminator();
        if (is_contained(Spared, From) || hasFixedTargets(End))
            continue;
        for (unsigned Index : seq(End.getNumSuccessors()))
            if (End.getSuccessor(Index) == &Header)
                Ways.push_back(splitEdge(End, Index));
    }
    return Ways;
}

// A gate makes one cycle of both copies of a loop. If it had two entries, LLVM would take the
// copies for equally hot, and share out registers and cache lines so.
void Twinner::joinEntries(BasicBlock &Header, ArrayRef<BasicBlock *> Latches) {
    SmallVector<BasicBlock *> Spared(Latches);
    for (BasicBlock *Latch : Latches)
        Spared.push_back(cast<BasicBlock>(twinOf(Latch)));
    BasicBlock *Headers[] = {&Header, cast<BasicBlock>(twinOf(&Header))};
    SmallVector<BasicBlock *> Ways[] = {splitEntries(*Headers[0], Spared),
                                        splitEntries(*Headers[1], Spared)};
    if (Ways[0].empty())
        return;
    auto *Entry = BasicBlock::Create(F.getContext(), "cobra.enter", &F, &Header);
    IRBuilder<> Builder(Entry);
    PHINode *IsTwin = Builder.CreatePHI(Builder.getInt1Ty(), 2);
    for (bool Side : {false, true}) {
        for (PHINode &Phi : Headers[Side]->phis()) {
            PHINode *Passed = Builder.CreatePHI(Phi.getType(), 2);
            Phi.addIncoming(Passed, Entry);
            for (BasicBlock *Way : Ways[Side])
                Passed->addIncoming(Phi.removeIncomingValue(Way), Way);
            for (BasicBlock *Way : Ways[!Side])
                Passed->addIncoming(PoisonValue::get(Phi.getType()), Way);
        }
        for (BasicBlock *Way : Ways[Side]) {
            IsTwin->addIncoming(Builder.getInt1(Side), Way);
            ReplaceInstWithInst(Way->getTerminator(), BranchInst::Create(Entry));
        }
    }
    Builder.CreateCondBr(IsTwin, Headers[1], Headers[0], unlikelyWeights(F.getContext()));
}

void Twinner::repairValues() {
    SSAUpdaterBulk Updater;
    for (Instruction *Original : Crossing) {
        unsigned Variable = Updater.AddVariable("", Original->getType());
        for (Instruction *Copy : {Original, cast<Instruction>(twinOf(Original))}) {
            Updater.AddAvailableValue(Variable, Copy->getParent(), Copy);
            for (Use &Operand : Copy->uses())
                if (blockOf(Operand) != Copy->getParent())
                    Updater.AddUse(Variable, &Operand);
        }
    }
    DominatorTree Dominators(F);
    Updater.RewriteAllUses(&Dominators);
}

TwinBodies Twinner::run(ArrayRef<LoopEdge> BackEdges) {
    GlobalVariable *Table = labelTable(F);
    if (Table)
        loadLabelsLast(F);
    SmallVector<BasicBlock *> Latches;
    for (auto [Terminator, Successor] : BackEdges)
        Latches.push_back(splitEdge(*Terminator, Successor));
    shareUpTo(afterVariables(F.getEntryBlock()));
    for (BasicBlock *Block : to_vector(make_pointer_range(F))) {
        if (!Table && isa<IndirectBrInst>(Block->getTerminator()))
            Shared.insert(Block->splitBasicBlock(Block->getTerminator()));
        if (!Table && Block->hasAddressTaken())
            shareUpTo(*Block->getFirstNonPHI());
    }
    append_range(GateBlocks, Latches);
    findCrossingValues();
    sinkAddresses();
    findCrossingValues();
    if (Crossing.size() * F.size() > MostRepairs) {
        GateBlocks.pop_back_n(Latches.size());
        findCrossingValues();
    }
    if (Shared.size() == 1) // else the copies meet at every label
        findGatedLoops();
    copyBlocks();
    if (Table)
        copyLabels(*Table);
    MapVector<BasicBlock *, SmallVector<BasicBlock *>> ByTarget;
    for (BasicBlock *Block : GateBlocks)
        ByTarget[Block->getSingleSuccessor()].push_back(Block);
    for (auto &[Target, Blocks] : ByTarget)
        openGate(*Target, Blocks);
    for (auto &[Header, Spared] : GatedLoops)
        joinEntries(*Header, Spared);
    repairValues();
    return Result;
}

TwinBodies makeTwinBodies(Function &F, ArrayRef<LoopEdge> BackEdges) {
    return Twinner(F).run(BackEdges);
}

} // namespace cobra
