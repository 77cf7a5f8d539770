#include "llvm-pass/optimise/paths/BlockCopies.h"

#include "llvm-pass/Compat.h"
#include "llvm-pass/Instructions.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace cobra {

static bool mustBeUnique(const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return isa<AllocaInst>(I) || isReentryPoint(I) ||
           (Call && (Call->isConvergent() || Call->isMustTailCall()));
}

bool canCopyContents(const BasicBlock &Block) {
    return !Block.isEHPad() && !Block.hasAddressTaken() && none_of(Block, mustBeUnique);
}

bool canCopy(const BasicBlock &Block) {
    return isa<BranchInst, SwitchInst, InvokeInst, ReturnInst>(Block.getTerminator()) &&
           canCopyContents(Block);
}

unsigned sizeOf(const BasicBlock &Block) {
    return count_if(Block, [](const Instruction &I) { return !isMarker(I) && !isa<PHINode>(I); });
}

// Only values of the block itself are mapped. The others are found when the copies are wired up.
static BasicBlock *copyBlock(BasicBlock &Original, ValueToValueMapTy &All) {
    ValueToValueMapTy Own;
    BasicBlock *Copy = CloneBasicBlock(&Original, Own, ".path", Original.getParent());
    Copy->moveAfter(&Original);
    for (PHINode &Phi : Copy->phis())
        while (unsigned Count = Phi.getNumIncomingValues())
            Phi.removeIncomingValue(Count - 1, /*DeletePHIIfEmpty=*/false);
    remapInstructionsInBlocks(SmallVector<BasicBlock *>{Copy}, Own);
    for (Instruction &I : Original)
        All[&I] = Own[&I];
    return Copy;
}

// Makes `Edge` lead to `To`, whose phis take what those of `Model` take from `ModelSource`.
static void connect(Way Edge, BasicBlock &To, BasicBlock &Model, BasicBlock &ModelSource,
                    ValueToValueMapTy &All) {
    for (auto [Phi, ModelPhi] : zip(To.phis(), Model.phis())) {
        Value *Incoming = ModelPhi.getIncomingValueForBlock(&ModelSource);
        auto *Made = dyn_cast<Instruction>(Incoming);
        if (Made && Made->getParent() == &ModelSource && Edge.first != &ModelSource)
            Incoming = All[Made];
        Phi.addIncoming(Incoming, Edge.first);
    }
    Edge.first->getTerminator()->setSuccessor(Edge.second, &To);
}

static void repairUses(Instruction &Original, Instruction &Copy) {
    SmallVector<Use *> Outside;
    for (Use &Operand : Original.uses()) {
        auto *User = cast<Instruction>(Operand.getUser());
        auto *Phi = dyn_cast<PHINode>(User);
        if ((Phi ? Phi->getIncomingBlock(Operand) : User->getParent()) != Original.getParent())
            Outside.push_back(&Operand);
    }
    SSAUpdater Updater;
    Updater.Initialize(Original.getType(), Original.getName());
    Updater.AddAvailableValue(Original.getParent(), &Original);
    Updater.AddAvailableValue(Copy.getParent(), &Copy);
    for (Use *Operand : Outside)
        Updater.RewriteUse(*Operand);
    updateDebugValues(Updater, Original);
}

DenseMap<BasicBlock *, BasicBlock *> copyBlocks(Way Entry, ArrayRef<BasicBlock *> Region,
                                                function_ref<bool(Way)> Leaves) {
    ValueToValueMapTy All;
    DenseMap<BasicBlock *, BasicBlock *> Copies;
    SmallVector<Instruction *> Values;
    SmallVector<BasicBlock *> NewBlocks;
    for (BasicBlock *Block : Region) {
        NewBlocks.push_back(Copies[Block] = copyBlock(*Block, All));
        for (Instruction &I : *Block)
            if (!I.getType()->isVoidTy())
                Values.push_back(&I);
    }
    // What a restrict pointer promises for one run of the blocks does not hold between two.
    SmallVector<MDNode *> Scopes;
    identifyNoAliasScopesToClone(Region, Scopes);
    cloneAndAdaptNoAliasScopes(Scopes, NewBlocks, Entry.first->getContext(), "path");

    for (BasicBlock *Block : Region) {
        for (unsigned Index : seq(Block->getTerminator()->getNumSuccessors())) {
            BasicBlock *Target = targetOf({Block, Index});
            bool Stays = Copies.count(Target) && !Leaves({Block, Index});
            connect({Copies[Block], Index}, Stays ? *Copies[Target] : *Target, *Target, *Block,
                    All);
        }
    }
    BasicBlock &Head = *targetOf(Entry);
    connect(Entry, *Copies[&Head], Head, *Entry.first, All);
    for (PHINode &Phi : Head.phis())
        Phi.removeIncomingValue(Entry.first, /*DeletePHIIfEmpty=*/false);
    for (Instruction *Original : Values)
        repairUses(*Original, *cast<Instruction>(All[Original]));
    return Copies;
}

} // namespace cobra
