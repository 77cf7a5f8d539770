#include "llvm-pass/instrument/sampled/PollSites.h"

#include "llvm-pass/instrument/probes/PathProbes.h"
#include "llvm-pass/ir/Instructions.h"
#include "llvm-pass/ir/Placeholders.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cobra {
namespace {

// In instructions. On a shorter way round a loop, one poll would wait for the store of the last.
constexpr unsigned QuickIteration = 60;
// A quick loop polls about once in this many iterations, at the price of a mispredicted branch.
constexpr uint64_t ThinnedPeriod = 1024;
constexpr unsigned FewestOpcodes = 16;

using EdgeList = SmallVector<LoopEdge>;

struct Stepper {
    Value *Next;
    uint64_t Step; // without its sign
};

BasicBlock *sourceOf(LoopEdge Edge) {
    return Edge.Terminator->getParent();
}

// What the block takes in plain code. A call may take any time.
unsigned lengthOf(BasicBlock &Block) {
    unsigned Length = 0;
    for (Instruction &I : Block)
        if (!Probe::of(I) && !isMarker(I) && !isa<PHINode>(I))
            Length += isa<CallBase>(I) && !isa<IntrinsicInst>(I) ? QuickIteration : 1;
    return Length;
}

// The vectoriser may take such a loop, unless it polls.
bool isSmall(const Loop &L) {
    unsigned Length = 0;
    for (BasicBlock *Block : L.blocks())
        Length += lengthOf(*Block);
    return L.isInnermost() && Length < QuickIteration;
}

// Whether some way round avoids calls and inner loops, and is short.
bool isQuick(Loop &L, LoopInfo &Loops) {
    LoopBlocksRPO Order(&L);
    Order.perform(&Loops);
    DenseMap<BasicBlock *, unsigned> Distance = {{L.getHeader(), 0}};
    for (BasicBlock *Block : Order) {
        if (!Distance.count(Block) || Loops.getLoopFor(Block) != &L)
            continue;
        unsigned End = Distance[Block] + lengthOf(*Block);
        for (BasicBlock *Next : successors(Block)) {
            if (End >= QuickIteration)
                break;
            if (Next == L.getHeader())
                return true;
            unsigned &Known = Distance.try_emplace(Next, End).first->second;
            Known = std::min(Known, End);
        }
    }
    return false;
}

// An interpreter can stay in its dispatch loop for a whole run.
bool dispatches(const Loop &L, const LoopInfo &Loops) {
    return any_of(L.blocks(), [&](const BasicBlock *Block) {
        return Loops.getLoopFor(Block) == &L && succ_size(Block) >= FewestOpcodes;
    });
}

// Returns what `V` is a constant distance from, and adds that to `Distance`.
Value *stripSteps(Value *V, const DataLayout &Layout, int64_t &Distance) {
    if (V->getType()->isPointerTy()) {
        APInt Offset(Layout.getIndexTypeSizeInBits(V->getType()), 0);
        V = V->stripAndAccumulateConstantOffsets(Layout, Offset, /*AllowNonInbounds=*/true);
        Distance += Offset.getSExtValue();
        return V;
    }
    Value *Base = nullptr;
    const APInt *Step = nullptr;
    if (!match(V, m_Add(m_Value(Base), m_APInt(Step))) || Step->getSignificantBits() > 32)
        return V;
    Distance += Step->getSExtValue();
    return Base;
}

std::optional<Stepper> findStepper(BasicBlock &Header, LoopEdge Edge) {
    constexpr uint64_t LongestStep = 1 << 16;
    for (PHINode &Phi : Header.phis()) {
        Type *Kind = Phi.getType();
        if (!Kind->isPointerTy() && !Kind->isIntegerTy(32) && !Kind->isIntegerTy(64))
            continue;
        Value *Next = Phi.getIncomingValueForBlock(sourceOf(Edge));
        int64_t Step = 0;
        if (stripSteps(Next, Header.getModule()->getDataLayout(), Step) == &Phi && Step &&
            uint64_t(std::abs(Step)) <= LongestStep)
            return Stepper{Next, uint64_t(std::abs(Step))};
    }
    return std::nullopt;
}

// Testing the low bits of a variable that steps needs no memory.
LoopEdge thin(LoopEdge Edge, Stepper Variable) {
    BasicBlock *Test = splitEdge(*Edge.Terminator, Edge.Successor);
    BasicBlock *Header = Test->getSingleSuccessor();
    Instruction *Jump = Test->getTerminator();
    IRBuilder<> Builder(Jump);
    Value *Bits = Variable.Next;
    if (Bits->getType()->isPointerTy())
        Bits = Builder.CreatePtrToInt(Bits, Builder.getInt64Ty());
    Value *Low = Builder.CreateAnd(Bits, (ThinnedPeriod - 1) * PowerOf2Ceil(Variable.Step));
    BranchInst *Branch =
        Builder.CreateCondBr(Builder.CreateFreeze(Builder.CreateIsNull(Low)), Header, Header,
                             MDBuilder(Test->getContext()).createBranchWeights(1, ThinnedPeriod));
    Branch->copyMetadata(*Jump, LLVMContext::MD_loop);
    Jump->eraseFromParent();
    for (PHINode &Phi : Header->phis())
        Phi.addIncoming(Phi.getIncomingValueForBlock(Test), Test);
    return {Branch, 0};
}

bool onlyAdvances(Value *V, PHINode &Counter, int64_t Distance = 0, unsigned Depth = 0) {
    constexpr unsigned DeepestPhi = 2;
    auto *Phi = dyn_cast<PHINode>(stripSteps(V, Counter.getModule()->getDataLayout(), Distance));
    if (Phi == &Counter)
        return Distance > 0;
    return Phi && Depth < DeepestPhi &&
           all_of(
               Phi->incoming_values(),
               [&](Value *Way) { return onlyAdvances(Way, Counter, Distance, Depth + 1); });
}

// Most opcodes only step the program counter, and no long run is made of those alone.
EdgeList keepJumps(BasicBlock &Header, const EdgeList &Edges) {
    for (PHINode &Phi : Header.phis()) {
        if (!Phi.getType()->isPointerTy())
            continue;
        EdgeList Jumps(make_filter_range(Edges, [&](LoopEdge Edge) {
            return !onlyAdvances(Phi.getIncomingValueForBlock(sourceOf(Edge)), Phi);
        }));
        if (!Jumps.empty() && Edges.size() - Jumps.size() >= FewestOpcodes)
            return Jumps;
    }
    return Edges;
}

MapVector<BasicBlock *, EdgeList> backEdgesByHeader(Function &F) {
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> Found;
    FindFunctionBackedges(F, Found);
    DenseSet<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges(Found.begin(),
                                                                          Found.end());
    MapVector<BasicBlock *, EdgeList> ByHeader;
    for (BasicBlock &From : F)
        for (auto [Index, To] : enumerate(successors(&From)))
            if (BackEdges.contains({&From, To}) && !To->isEHPad() &&
                !hasFixedTargets(*From.getTerminator()))
                ByHeader[To].push_back({From.getTerminator(), static_cast<unsigned>(Index)});
    return ByHeader;
}

} // namespace

SmallVector<LoopEdge> preparePolledEdges(Function &F) {
    DominatorTree Dominators(F);
    LoopInfo Loops(Dominators);
    bool LabelsPoll = sharesLabels(F);
    EdgeList Polled;
    SmallVector<std::pair<LoopEdge, Stepper>> Thinned;
    for (auto &[Header, Edges] : backEdgesByHeader(F)) {
        if (LabelsPoll &&
            (Header->hasAddressTaken() || isa<IndirectBrInst>(Header->getTerminator())))
            continue;
        Loop *L = Loops.isLoopHeader(Header) ? Loops.getLoopFor(Header) : nullptr;
        if (!L || dispatches(*L, Loops)) {
            append_range(Polled, keepJumps(*Header, Edges));
            continue;
        }
        // With polls in inner loops, compiling takes several times as long.
        if (!L->isOutermost() || isSmall(*L))
            continue;
        bool IsQuick = isQuick(*L, Loops);
        for (LoopEdge Edge : Edges) {
            if (std::optional<Stepper> Variable =
                    IsQuick ? findStepper(*Header, Edge) : std::nullopt)
                Thinned.emplace_back(Edge, *Variable);
            else
                Polled.push_back(Edge);
        }
    }
    for (auto [Edge, Variable] : Thinned)
        Polled.push_back(thin(Edge, Variable));
    return Polled;
}

} // namespace cobra
