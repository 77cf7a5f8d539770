#include "llvm-pass/ir/Cloning.h"

#include "llvm-pass/ir/Compat.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace cobra {

using Scopes = SmallPtrSet<const Metadata *, 8>;

static Scopes scopesUsedOutside(ArrayRef<BasicBlock *> Blocks, ArrayRef<BasicBlock *> Clones) {
    SmallPtrSet<const BasicBlock *, 16> Inside(Blocks.begin(), Blocks.end());
    Inside.insert(Clones.begin(), Clones.end());
    Scopes Used;
    for (const Instruction &I : instructions(*Blocks.front()->getParent()))
        for (unsigned Kind : {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias})
            if (const MDNode *List = Inside.contains(I.getParent()) ? nullptr : I.getMetadata(Kind))
                Used.insert(List->op_begin(), List->op_end());
    return Used;
}

// Only the noalias lists promise anything. An access in fewer scopes would be promised more.
static void dropPromises(Function &F, const Scopes &Dropped) {
    for (Instruction &I : instructions(F)) {
        if (const MDNode *List = I.getMetadata(LLVMContext::MD_noalias)) {
            SmallVector<Metadata *> Kept(List->operands());
            erase_if(Kept, [&](const Metadata *Scope) { return Dropped.contains(Scope); });
            I.setMetadata(LLVMContext::MD_noalias,
                          Kept.empty() ? nullptr : MDNode::get(F.getContext(), Kept));
        }
    }
}

// A scope that begins in the blocks and reaches past them would have two names there, so it goes.
static void separateScopes(ArrayRef<BasicBlock *> Blocks, ArrayRef<BasicBlock *> Clones) {
    SmallVector<MDNode *> Declared;
    identifyNoAliasScopesToClone(Blocks, Declared);
    if (Declared.empty())
        return;
    Scopes Outside = scopesUsedOutside(Blocks, Clones), Reaching;
    erase_if(Declared, [&](const MDNode *List) {
        bool Reaches = Outside.contains(List->getOperand(0));
        if (Reaches)
            Reaching.insert(List->getOperand(0));
        return Reaches;
    });
    Function &Into = *Clones.front()->getParent();
    if (!Reaching.empty())
        dropPromises(Into, Reaching);
    cloneAndAdaptNoAliasScopes(Declared, Clones, Into.getContext(), "clone");
}

static SmallVector<BasicBlock *> cloneVerbatim(ArrayRef<BasicBlock *> Blocks,
                                               ValueToValueMapTy &Map, Function &Into,
                                               const Twine &Suffix) {
    SmallVector<BasicBlock *> Clones;
    for (BasicBlock *Block : Blocks)
        Map[Block] = Clones.emplace_back(CloneBasicBlock(Block, Map, Suffix, &Into));
    return Clones;
}

SmallVector<BasicBlock *> cloneBlocks(ArrayRef<BasicBlock *> Blocks, ValueToValueMapTy &Map,
                                      Function &Into, const Twine &Suffix) {
    SmallVector<BasicBlock *> Clones = cloneVerbatim(Blocks, Map, Into, Suffix);
    separateScopes(Blocks, Clones);
    return Clones;
}

void isolateLoop(Loop &L, DominatorTree &Dominators, LoopInfo &Loops) {
    if (BasicBlock *Preheader = L.getLoopPreheader())
        SplitBlock(Preheader, Preheader->getTerminator(), &Dominators, &Loops);
    else
        InsertPreheaderForLoop(&L, &Dominators, &Loops, nullptr, /*PreserveLCSSA=*/false);
    formDedicatedExitBlocks(&L, &Dominators, &Loops, nullptr, /*PreserveLCSSA=*/false);
    formLCSSARecursively(L, Dominators, &Loops, nullptr);
}

static void joinExits(const Loop &L, ValueToValueMapTy &Map) {
    SmallVector<BasicBlock *> Exits;
    L.getUniqueExitBlocks(Exits);
    for (BasicBlock *Exit : Exits) {
        for (PHINode &Phi : Exit->phis()) {
            for (unsigned Way : seq(Phi.getNumIncomingValues())) {
                if (!L.contains(Phi.getIncomingBlock(Way)))
                    continue;
                Value *Leaving = Phi.getIncomingValue(Way);
                Phi.addIncoming(L.isLoopInvariant(Leaving) ? Leaving : &*Map[Leaving],
                                cast<BasicBlock>(Map[Phi.getIncomingBlock(Way)]));
            }
        }
    }
}

SmallVector<BasicBlock *> cloneLoop(Loop &L, ValueToValueMapTy &Map, DominatorTree &Dominators,
                                    LoopInfo &Loops, const Twine &Suffix) {
    BasicBlock *Preheader = L.getLoopPreheader();
    SmallVector<BasicBlock *> Clones;
    cloneLoopWithPreheader(Preheader, Preheader, &L, Map, Suffix, &Loops, &Dominators, Clones);
    remapInstructionsInBlocks(Clones, Map);
    separateScopes(L.getBlocks(), Clones);
    joinExits(L, Map);
    return Clones;
}

// Only values of the block itself are mapped. The others are found when the copies are wired up.
static BasicBlock *cloneAlone(BasicBlock &Original, ValueToValueMapTy &All) {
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

DenseMap<BasicBlock *, BasicBlock *> cloneForEdge(Way Entry, ArrayRef<BasicBlock *> Region,
                                                  function_ref<bool(Way)> Leaves) {
    ValueToValueMapTy All;
    DenseMap<BasicBlock *, BasicBlock *> Copies;
    SmallVector<Instruction *> Values;
    SmallVector<BasicBlock *> NewBlocks;
    for (BasicBlock *Block : Region) {
        NewBlocks.push_back(Copies[Block] = cloneAlone(*Block, All));
        for (Instruction &I : *Block)
            if (!I.getType()->isVoidTy())
                Values.push_back(&I);
    }
    separateScopes(Region, NewBlocks);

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

Function *cloneFunction(Function &F, const Twine &Name) {
    ValueToValueMapTy Map;
    Function *Clone = CloneFunction(&F, Map);
    Clone->setName(Name);
    Clone->setLinkage(GlobalValue::InternalLinkage);
    Clone->setComdat(nullptr);
    return Clone;
}

void redirectCalls(Function &F, const DenseMap<Function *, Function *> &Clones) {
    for (Instruction &I : instructions(F))
        if (auto *Call = dyn_cast<CallBase>(&I))
            if (Function *Clone = Clones.lookup(Call->getCalledFunction()))
                Call->setCalledFunction(Clone);
}

Function *cloneAsScratch(Function &F, ValueToValueMapTy &Map, const Twine &Name) {
    Function *Clone =
        Function::Create(F.getFunctionType(), GlobalValue::InternalLinkage, Name, F.getParent());
    Clone->setAttributes(F.getAttributes());
    if (F.hasPersonalityFn())
        Clone->setPersonalityFn(F.getPersonalityFn());
    for (auto [Old, New] : zip(F.args(), Clone->args()))
        Map[&Old] = &New;
    remapInstructionsInBlocks(cloneVerbatim(to_vector(make_pointer_range(F)), Map, *Clone, ""),
                              Map);
    return Clone;
}

} // namespace cobra
