#include "llvm-pass/TwinBodies.h"

#include "llvm-pass/Instructions.h"
#include "llvm-pass/PathProbes.h"

#include "llvm/IR/Dominators.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/SSAUpdaterBulk.h"

using namespace llvm;

namespace cobra {
namespace {

class Twinner {
public:
    explicit Twinner(Function &F) : F(F) {}

    TwinBodies run(ArrayRef<LoopEdge> BackEdges);

private:
    void shareUpTo(Instruction &First);
    void findCrossingValues();
    void copyBlocks();
    Value *twinOf(Value *Original) const;
    void openGate(BasicBlock &Block);
    void repairValues();

    Function &F;
    SetVector<BasicBlock *> Shared; // not copied; they hold only variables, phis and a jump
    SmallVector<BasicBlock *> GateBlocks;
    SmallVector<Instruction *>
        Crossing; // values that may be made in one copy and used in the other
    ValueToValueMapTy Map;
    TwinBodies Result;
};

} // namespace

void Twinner::shareUpTo(Instruction &First) {
    BasicBlock *Head = First.getParent();
    Head->splitBasicBlock(&First);
    Shared.insert(Head);
    GateBlocks.push_back(Head);
}

// Only a value whose block dominates a gate or a shared block can be live there.
void Twinner::findCrossingValues() {
    DominatorTree Dominators(F);
    SetVector<BasicBlock *> Above;
    for (BasicBlock *Block : concat<BasicBlock *const>(ArrayRef(GateBlocks), Shared.getArrayRef()))
        for (auto *Node = Dominators[Block]; Node && Above.insert(Node->getBlock());)
            Node = Node->getIDom();
    for (BasicBlock *Block : Above)
        for (Instruction &I : *Block)
            if (!Shared.contains(Block) && I.isUsedOutsideOfBlock(Block))
                Crossing.push_back(&I);
}

Value *Twinner::twinOf(Value *Original) const {
    Value *Twin = isa<Instruction, BasicBlock>(Original) ? Map.lookup(Original) : nullptr;
    return Twin ? Twin : Original;
}

void Twinner::copyBlocks() {
    for (BasicBlock *Block : to_vector(make_pointer_range(F)))
        if (!Shared.contains(Block))
            Map[Block] = Result.Twin.emplace_back(CloneBasicBlock(Block, Map, ".twin", &F));
    remapInstructionsInBlocks(Result.Twin, Map);
    for (BasicBlock *Block : Shared)
        for (PHINode &Phi : Block->phis())
            for (unsigned Way : seq(Phi.getNumIncomingValues()))
                if (!Shared.contains(Phi.getIncomingBlock(Way)))
                    Phi.addIncoming(twinOf(Phi.getIncomingValue(Way)),
                                    cast<BasicBlock>(twinOf(Phi.getIncomingBlock(Way))));
}

void Twinner::openGate(BasicBlock &Block) {
    BasicBlock *Target = Block.getSingleSuccessor();
    auto *TwinBlock = cast<BasicBlock>(twinOf(&Block)),
         *TwinTarget = cast<BasicBlock>(twinOf(Target));
    for (PHINode &Phi : Target->phis()) {
        Value *Incoming = Phi.getIncomingValueForBlock(&Block);
        cast<PHINode>(twinOf(&Phi))->addIncoming(Incoming, &Block);
        Phi.addIncoming(twinOf(Incoming), TwinBlock);
    }
    auto Open = [&](BasicBlock &Copy, bool IsInTwin) {
        Value *Unknown = PoisonValue::get(Type::getInt1Ty(F.getContext()));
        auto *Branch = BranchInst::Create(TwinTarget, Target, Unknown);
        ReplaceInstWithInst(Copy.getTerminator(), Branch);
        Result.Gates.push_back({Branch, IsInTwin});
    };
    Open(Block, false);
    if (TwinBlock != &Block)
        Open(*TwinBlock, true);
}

void Twinner::repairValues() {
    SSAUpdaterBulk Updater;
    for (Instruction *Original : Crossing) {
        unsigned Variable = Updater.AddVariable("", Original->getType());
        for (Instruction *Copy : {Original, cast<Instruction>(twinOf(Original))}) {
            Updater.AddAvailableValue(Variable, Copy->getParent(), Copy);
            for (Use &Operand : Copy->uses()) {
                auto *User = cast<Instruction>(Operand.getUser());
                auto *Phi = dyn_cast<PHINode>(User);
                if ((Phi ? Phi->getIncomingBlock(Operand) : User->getParent()) != Copy->getParent())
                    Updater.AddUse(Variable, &Operand);
            }
        }
    }
    DominatorTree Dominators(F);
    Updater.RewriteAllUses(&Dominators);
}

TwinBodies Twinner::run(ArrayRef<LoopEdge> BackEdges) {
    for (auto [Terminator, Successor] : BackEdges)
        GateBlocks.push_back(splitEdge(*Terminator, Successor));
    for (BasicBlock *Block : to_vector(make_pointer_range(F))) {
        if (isa<IndirectBrInst>(Block->getTerminator()))
            Shared.insert(Block->splitBasicBlock(Block->getTerminator()));
        if (Block->hasAddressTaken())
            shareUpTo(*Block->getFirstNonPHI());
    }
    shareUpTo(afterVariables(F.getEntryBlock()));
    findCrossingValues();
    copyBlocks();
    for (BasicBlock *Block : GateBlocks)
        openGate(*Block);
    repairValues();
    return Result;
}

TwinBodies makeTwinBodies(Function &F, ArrayRef<LoopEdge> BackEdges) {
    return Twinner(F).run(BackEdges);
}

} // namespace cobra
