#include "llvm-pass/transforms/prefetch/Certainty.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace cobra {

bool isQuiet(const Instruction &I) {
    if (I.isAtomic() || I.isVolatile())
        return false;
    const auto *Call = dyn_cast<CallBase>(&I);
    return !Call || Call->onlyReadsMemory() || isa<MemIntrinsic>(Call) ||
           (Call->hasFnAttr(Attribute::NoFree) && Call->hasFnAttr(Attribute::NoSync));
}

static bool hasOnlyFiniteCycles(const Loop &L, const LoopAnalyses &Around) {
    LoopBlocksRPO Order(const_cast<Loop *>(&L));
    Order.perform(&Around.Loops);
    if (containsIrreducibleCFG<const BasicBlock *>(Order, Around.Loops))
        return false;
    // A quiet loop makes no progress, so one that must can only end.
    return all_of(L.getLoopsInPreorder(), [&](const Loop *Inner) {
        return Inner == &L || isMustProgress(Inner) ||
               !isa<SCEVCouldNotCompute>(Around.Evolution.getSymbolicMaxBackedgeTakenCount(Inner));
    });
}

const SCEV *certainRepeats(const Loop &L, const LoopAnalyses &Around) {
    if (L.getExitingBlock() != L.getLoopLatch())
        return nullptr;
    for (const BasicBlock *Block : L.blocks())
        if (!isGuaranteedToTransferExecutionToSuccessor(Block) || !all_of(*Block, isQuiet))
            return nullptr;
    const SCEV *Repeats = Around.Evolution.getBackedgeTakenCount(&L);
    return !isa<SCEVCouldNotCompute>(Repeats) && hasOnlyFiniteCycles(L, Around) ? Repeats : nullptr;
}

// Whether the value comes from a call, or from another element in each iteration.
static bool dependsOnData(Value *V, const Loop &L) {
    SetVector<Value *> Inputs;
    Inputs.insert(V);
    for (size_t Next = 0; Next < Inputs.size(); Next++) {
        if (L.isLoopInvariant(Inputs[Next]))
            continue;
        auto *I = cast<Instruction>(Inputs[Next]);
        if (I->mayReadFromMemory() && !(isa<LoadInst>(I) && L.hasLoopInvariantOperands(I)))
            return true;
        Inputs.insert(I->op_begin(), I->op_end());
    }
    return false;
}

std::optional<EndTest> endTestOf(const Loop &L, const LoopAnalyses &Around) {
    SmallVector<Loop::Edge> Exits;
    L.getExitEdges(Exits);
    erase_if(Exits, [&](Loop::Edge Exit) {
        Instruction *Leaving = const_cast<BasicBlock *>(Exit.first)->getTerminator();
        return Exit.second->isEHPad() ||
               (isa<UnreachableInst>(Exit.second->getTerminator()) && !dependsOnData(Leaving, L));
    });
    ICmpInst *Test = L.getLatchCmpInst();
    if (!Test || Exits.size() != 1 || Exits[0].first != L.getLoopLatch())
        return std::nullopt;
    bool StaysIfTrue = L.getLoopLatch()->getTerminator()->getSuccessor(0) == L.getHeader();
    CmpInst::Predicate Stays = StaysIfTrue ? Test->getPredicate() : Test->getInversePredicate();
    ScalarEvolution &Evolution = Around.Evolution;
    for (unsigned Side : {0, 1}) {
        Value *Counter = Test->getOperand(Side), *Limit = Test->getOperand(1 - Side);
        const auto *Walk = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Counter));
        const auto *Step = Walk && Walk->getLoop() == &L
                               ? dyn_cast<SCEVConstant>(Walk->getStepRecurrence(Evolution))
                               : nullptr;
        CmpInst::Predicate GoesOn = Side ? CmpInst::getSwappedPredicate(Stays) : Stays;
        if (Step && Step->getAPInt().getBitWidth() <= 64 && Step->getAPInt().isSignedIntN(32) &&
            approaches(GoesOn, Step->getAPInt().getSExtValue()) && !dependsOnData(Limit, L) &&
            makeExpander(Evolution, "")
                .isSafeToExpandAt(Walk->getStart(), L.getLoopPreheader()->getTerminator()))
            return EndTest{Counter, Limit, Walk->getStart(), Step->getAPInt().getSExtValue(),
                           GoesOn};
    }
    return std::nullopt;
}

// Whether every way from `From` comes to `To`, before any loop around `To` goes round or is left.
static bool alwaysLeadsTo(const BasicBlock *From, const BasicBlock *To, const Loop &L,
                          const LoopInfo &Loops) {
    SmallPtrSet<const BasicBlock *, 8> Seen = {To};
    SmallVector<const BasicBlock *> Open(successors(From));
    while (!Open.empty()) {
        const BasicBlock *Block = Open.pop_back_val();
        if (!Seen.insert(Block).second)
            continue;
        if (!L.contains(Block) ||
            (Loops.isLoopHeader(Block) && Loops.getLoopFor(Block)->contains(To)))
            return false;
        append_range(Open, successors(Block));
    }
    return true;
}

std::optional<Conditions> conditionsToRun(const BasicBlock *Block, const Loop &L,
                                          const LoopAnalyses &Around) {
    Conditions Found;
    while (Block != L.getHeader()) {
        const BasicBlock *Above = Around.Tree.getNode(Block)->getIDom()->getBlock();
        if (!alwaysLeadsTo(Above, Block, L, Around.Loops)) {
            const auto *Branch = dyn_cast<BranchInst>(Above->getTerminator());
            if (!Branch || !Branch->isConditional() || !is_contained(successors(Above), Block))
                return std::nullopt;
            Found.insert(Found.begin(), {Branch->getCondition(), Branch->getSuccessor(0) == Block});
        }
        Block = Above;
    }
    return Found;
}

bool mayOverwrite(const Loop &L, const LoadInst &Load, const LoopAnalyses &Around) {
    // Of the load's tags only the type is kept: a `restrict` scope may last for one iteration.
    AAMDNodes Type;
    Type.TBAA = Load.getAAMetadata().TBAA;
    auto Read =
        MemoryLocation::getBeforeOrAfter(getUnderlyingObject(Load.getPointerOperand()), Type);
    BatchAAResults Aliases(Around.Aliases);
    Aliases.enableCrossIterationMode();
    return any_of(L.blocks(), [&](const BasicBlock *Block) {
        return any_of(*Block, [&](const Instruction &I) {
            return I.mayWriteToMemory() && isModSet(Aliases.getModRefInfo(&I, Read));
        });
    });
}

bool staysMapped(const LoadInst &Load, const Instruction &Later) {
    SmallPtrSet<const BasicBlock *, 8> Seen;
    SmallVector<const Instruction *> Open = {&Later};
    while (!Open.empty()) {
        const Instruction *I = Open.pop_back_val();
        const BasicBlock *Block = I->getParent();
        for (; I && I != &Load; I = I->getPrevNode())
            if (!isQuiet(*I))
                return false;
        if (!I)
            for (const BasicBlock *Before : predecessors(Block))
                if (Seen.insert(Before).second)
                    Open.push_back(Before->getTerminator());
    }
    return true;
}

} // namespace cobra
