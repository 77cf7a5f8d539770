#include "llvm-pass/LoopCounters.h"

#include "llvm-pass/Compat.h"
#include "llvm-pass/Placeholders.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cobra {
namespace {

// A loop that is known to run longer is as good as endless, and must count as it goes.
constexpr unsigned MostTripBits = 32;

// A counter's index in the first iteration, whose path began before the loop, and in later ones.
struct Indexes {
    Value *First, *Later;
    uint64_t Offset = 0;
};

class CountedLoop {
public:
    CountedLoop(Loop &L, DominatorTree &Dominators) : L(L), Dominators(Dominators) {}

    bool hasOnePlainPath();
    void moveProbes(ScalarEvolution &Evolution);

private:
    std::optional<Indexes> indexesOf(const Probe &Count) const;
    bool admit(Instruction &I);
    bool runsInLastIteration(const Probe &Count) const;
    void countRuns(IRBuilder<> &AtExit, const Probe &Count, const Indexes &Index, Value *Runs);
    Value *sumInRegister(const Probe &Count);
    void settleRegisters(IRBuilder<> &AtExit, Value *BackEdges);

    Loop &L;
    DominatorTree &Dominators;
    SmallVector<std::pair<Probe, Indexes>> Probes;
};

} // namespace

static bool isPlainCount(const Probe &Count) {
    return match(Count.operand(), m_One());
}

std::optional<Indexes> CountedLoop::indexesOf(const Probe &Count) const {
    Value *Index = Count.index(), *Register = Index;
    if (L.isLoopInvariant(Index))
        return Indexes{Index, Index};
    ConstantInt *Offset = nullptr;
    if (!matchConstantSum(Index, Register, Offset))
        Register = Index;
    auto *Phi = dyn_cast<PHINode>(Register);
    if (!Phi || Phi->getParent() != L.getHeader() || !isPlainCount(Count))
        return std::nullopt;
    Value *Later = Phi->getIncomingValueForBlock(L.getLoopLatch());
    if (!L.isLoopInvariant(Later))
        return std::nullopt;
    Value *First = Phi->getIncomingValue(Phi->getIncomingBlock(0) == L.getLoopLatch());
    return Indexes{First, Later, Register == Index ? 0 : Offset->getZExtValue()};
}

bool CountedLoop::admit(Instruction &I) {
    if (std::optional<Probe> Found = Probe::of(I)) {
        std::optional<Indexes> Index;
        if (Found->Kind == ProbeKind::Count && (Index = indexesOf(*Found)))
            Probes.emplace_back(*Found, *Index);
        return Index && Dominators.dominates(I.getParent(), L.getLoopLatch());
    }
    if (isa<CallBase>(I))
        return isa<IntrinsicInst>(I) && !isa<MemIntrinsic>(I) && I.willReturn();
    return !I.isVolatile() && !I.isAtomic();
}

bool CountedLoop::hasOnePlainPath() {
    if (!L.getLoopLatch() || !L.getExitingBlock() || !L.getExitBlock() ||
        L.getHeader()->hasNPredecessorsOrMore(3) ||
        !Dominators.dominates(L.getExitingBlock(), L.getLoopLatch()))
        return false;
    for (BasicBlock *Block : L.blocks())
        for (Instruction &I : *Block)
            if (!admit(I))
                return false;
    return !Probes.empty();
}

bool CountedLoop::runsInLastIteration(const Probe &Count) const {
    return Dominators.dominates(Count.Call->getParent(), L.getExitingBlock());
}

void CountedLoop::countRuns(IRBuilder<> &AtExit, const Probe &Count, const Indexes &Index,
                            Value *Runs) {
    Value *Offset = AtExit.getInt64(Index.Offset);
    if (Index.First != Index.Later) {
        Value *Ran = runsInLastIteration(Count) ? AtExit.getTrue() : AtExit.CreateIsNotNull(Runs);
        Value *FirstRuns = AtExit.CreateZExt(Ran, Runs->getType());
        emitProbe(AtExit, ProbeKind::Count, AtExit.CreateAdd(Index.First, Offset), FirstRuns);
        Runs = AtExit.CreateSub(Runs, FirstRuns);
    }
    emitProbe(AtExit, ProbeKind::Count, AtExit.CreateAdd(Index.Later, Offset), Runs);
}

Value *CountedLoop::sumInRegister(const Probe &Count) {
    IRBuilder<> Builder(L.getHeader(), L.getHeader()->begin());
    PHINode *Before = Builder.CreatePHI(Builder.getInt64Ty(), 2, "cobra.sum");
    Builder.SetInsertPoint(Count.Call);
    Value *After = Builder.CreateAdd(Before, Count.operand());
    Before->addIncoming(Builder.getInt64(0), L.getLoopPreheader());
    Before->addIncoming(After, L.getLoopLatch());
    return runsInLastIteration(Count) ? After : Before;
}

// The vectoriser refuses a loop that still has a path register, even an unused one.
void CountedLoop::settleRegisters(IRBuilder<> &AtExit, Value *BackEdges) {
    for (PHINode &Register : L.getHeader()->phis()) {
        Value *Later = Register.getIncomingValueForBlock(L.getLoopLatch());
        if (!L.isLoopInvariant(Later))
            continue;
        Value *Last =
            AtExit.CreateSelect(AtExit.CreateIsNull(BackEdges),
                                Register.getIncomingValueForBlock(L.getLoopPreheader()), Later);
        for (Use &Read : make_early_inc_range(Register.uses())) {
            auto *Reader = cast<Instruction>(Read.getUser());
            if (isa<PHINode>(Reader) && Reader->getParent() == L.getExitBlock())
                Reader->replaceAllUsesWith(Last);
            else if (!L.contains(Reader))
                Read.set(Last);
        }
    }
    DeleteDeadPHIs(L.getExitBlock());
    DeleteDeadPHIs(L.getHeader());
}

void CountedLoop::moveProbes(ScalarEvolution &Evolution) {
    const SCEV *Taken = Evolution.getBackedgeTakenCount(&L);
    if (isa<SCEVCouldNotCompute>(Taken) || Taken->getType()->getScalarSizeInBits() > 64 ||
        Evolution.getUnsignedRangeMin(Taken).getActiveBits() > MostTripBits)
        return;
    BasicBlock *Exit = L.getExitBlock();
    IRBuilder<> AtExit(Exit, Exit->getFirstInsertionPt());
    Taken = Evolution.getNoopOrZeroExtend(Taken, AtExit.getInt64Ty());
    SCEVExpander Expander = makeExpander(Evolution, "cobra", /*PreserveLCSSA=*/false);
    if (!Expander.isSafeToExpandAt(Taken, &*AtExit.GetInsertPoint()))
        return;
    Value *BackEdges =
        Expander.expandCodeFor(Taken, AtExit.getInt64Ty(), &*AtExit.GetInsertPoint());
    for (auto &[Count, Index] : Probes) {
        Value *Runs = AtExit.CreateAdd(BackEdges, AtExit.getInt64(runsInLastIteration(Count)));
        if (isPlainCount(Count))
            countRuns(AtExit, Count, Index, Runs);
        else
            emitProbe(AtExit, ProbeKind::Count, Count.index(), sumInRegister(Count));
        Value *Used = Count.index();
        Count.Call->eraseFromParent();
        RecursivelyDeleteTriviallyDeadInstructions(Used);
    }
    settleRegisters(AtExit, BackEdges);
}

// A cycle with two entries is no loop to LLVM, yet its blocks run many times an iteration.
static bool hidesCycle(Loop &L, LoopInfo &Loops) {
    LoopBlocksRPO Order(&L);
    Order.perform(&Loops);
    return containsIrreducibleCFG<const BasicBlock *>(Order, Loops);
}

void countLoopsInRegisters(Function &F, FunctionAnalysisManager &Analyses) {
    auto &Loops = Analyses.getResult<LoopAnalysis>(F);
    auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(F);
    for (Loop *L : Loops.getLoopsInPreorder()) {
        if (!L->isInnermost() || !CountedLoop(*L, Dominators).hasOnePlainPath() ||
            hidesCycle(*L, Loops))
            continue;
        auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
        simplifyLoop(L, &Dominators, &Loops, &Evolution, nullptr, nullptr, /*PreserveLCSSA=*/false);
        // That may have moved the probes' operands, so look again.
        CountedLoop Counted(*L, Dominators);
        if (L->isLoopSimplifyForm() && Counted.hasOnePlainPath())
            Counted.moveProbes(Evolution);
    }
}

} // namespace cobra
