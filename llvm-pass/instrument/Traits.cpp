#include "llvm-pass/instrument/Traits.h"

#include "llvm-pass/instrument/Motion.h"
#include "llvm-pass/ir/Instructions.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

#include <cmath>
#include <map>

using namespace llvm;

namespace cobra {
namespace {

// These keep the search linear. A longer loop has other work to hide a chain behind.
constexpr size_t LongestChainedLoop = 600, MostChainStarts = 16, MostChainedStores = 16;

// A multiply-add is often two instructions, and its last operand waits for just one.
unsigned latencyFrom(const Use &Operand) {
    const auto &I = *cast<Instruction>(Operand.getUser());
    const auto *Call = dyn_cast<IntrinsicInst>(&I);
    bool IsFactor =
        Call && Call->getIntrinsicID() == Intrinsic::fmuladd && Operand.getOperandNo() < 2;
    return (IsFactor ? 2 : 1) * latencyOf(I);
}

// The longest chains of dependent instructions from one start.
class Chains {
public:
    struct Link {
        unsigned Cycles = 0;
        const Instruction *Before = nullptr;
        bool Loads = false;
    };

    Chains(const Instruction &Start, ArrayRef<const Instruction *> Body) {
        Links[&Start].Cycles = latencyOf(Start);
        for (const Instruction *I : Body) {
            if (I == &Start || (isa<PHINode>(I) && I->getParent() == Body.front()->getParent()))
                continue;
            Link Longest;
            for (const Use &Operand : I->operands())
                if (const Link *From = to(Operand.get()))
                    if (unsigned Cycles = From->Cycles + latencyFrom(Operand);
                        Cycles >= Longest.Cycles)
                        Longest = {Cycles, cast<Instruction>(Operand.get()),
                                   From->Loads || isa<LoadInst>(I)};
            if (Longest.Before)
                Links[I] = Longest;
        }
    }

    const Link *to(const Value *End) const {
        auto Found = Links.find(End);
        return Found == Links.end() ? nullptr : &Found->second;
    }

private:
    DenseMap<const Value *, Link> Links;
};

class TraitFinder {
public:
    TraitFinder(const Shape &Form, const LoopInfo &Loops) : Form(Form), Loops(Loops) {}

    Traits find(const Points &Marked) {
        findChain(nullptr, Form.Blocks);
        for (const Loop *L : Loops.getLoopsInPreorder())
            findChain(L, L->getBlocks());
        Traits Found;
        for (const BasicBlock *Block : Form.Blocks)
            Found.Blocks.push_back({static_cast<uint32_t>(count_if(*Block, isOperation)),
                                    ChainIn.lookup(Block),
                                    static_cast<uint32_t>(count_if(*Block, dividesSlowly) +
                                                          count_if(*Block, takesRoot))});
        for (const Instruction *Access : Marked.Accesses)
            Found.Accesses.push_back(describe(*Access));
        return Found;
    }

private:
    LoopMotions &motionsIn(const Loop &L) {
        return Motions.try_emplace(&L, L, Form.F.getParent()->getDataLayout()).first->second;
    }

    // Whether the next iteration's load reads what the store wrote. With no loop, a call is an
    // iteration.
    bool feeds(const StoreInst &Store, const LoadInst &Load, const Loop *L) {
        const Value *Written = Store.getPointerOperand(), *Read = Load.getPointerOperand();
        if (!L)
            return Written == Read;
        Motion To = motionsIn(*L).of(Written), From = motionsIn(*L).of(Read);
        if (To.How == Motion::Still)
            return Written == Read;
        return To.How == Motion::Steady && From.How == Motion::Steady && To.Step == From.Step &&
               To.Offset - From.Offset == To.Step &&
               getUnderlyingObject(Written) == getUnderlyingObject(Read);
    }

    struct Recurrence {
        unsigned Cycles = 0;
        SmallVector<std::pair<const BasicBlock *, unsigned>> Parts;

        void consider(const Chains &From, const Value *End) {
            const Chains::Link *Last = From.to(End);
            if (!Last || Last->Cycles <= Cycles)
                return;
            Cycles = Last->Cycles;
            Parts.clear();
            for (const auto *I = cast<Instruction>(End); I; I = From.to(I)->Before) {
                const Chains::Link &Own = *From.to(I);
                Parts.push_back(
                    {I->getParent(), Own.Cycles - (Own.Before ? From.to(Own.Before)->Cycles : 0)});
            }
        }
    };

    void followPhis(const Loop &L, ArrayRef<const Instruction *> Body, Recurrence &Longest) {
        size_t Starts = 0;
        for (const PHINode &Phi : L.getHeader()->phis()) {
            if (motionsIn(L).stepOf(Phi) || ++Starts > MostChainStarts)
                continue;
            Chains From(Phi, Body);
            for (const Value *Next : Phi.operand_values()) {
                Longest.consider(From, Next);
                if (From.to(Next) && From.to(Next)->Loads)
                    motionsIn(L).markChased(Phi);
            }
        }
    }

    void followStores(const Loop *L, ArrayRef<const Instruction *> Body, Recurrence &Longest) {
        auto IsOwn = [&](const Instruction *I) { return Loops.getLoopFor(I->getParent()) == L; };
        size_t Stores = 0, Starts = 0;
        for (const Instruction *I : make_filter_range(Body, IsOwn)) {
            const auto *Store = dyn_cast<StoreInst>(I);
            if (!Store || ++Stores > MostChainedStores)
                continue;
            for (const Instruction *Other : Body)
                if (const auto *Load = dyn_cast<LoadInst>(Other);
                    Load && feeds(*Store, *Load, L) && ++Starts <= MostChainStarts)
                    Longest.consider(Chains(*Load, Body), Store->getValueOperand());
        }
    }

    void findChain(const Loop *L, ArrayRef<BasicBlock *> Blocks) {
        SmallVector<const Instruction *> Body;
        for (const BasicBlock *Block : Blocks) {
            for (const Instruction &I : *Block)
                if (!isMarker(I))
                    Body.push_back(&I);
            if (Body.size() > LongestChainedLoop)
                return;
        }
        Recurrence Longest;
        if (L)
            followPhis(*L, Body, Longest);
        followStores(L, Body, Longest);
        for (auto [Block, Cycles] : Longest.Parts)
            if (Loops.getLoopFor(Block) == L)
                ChainIn[Block] += Cycles;
    }

    // An outer loop reaches new data if it steps over whole rows, or takes them from a list.
    uint32_t sweepOf(const Value *Address, const Loop &Innermost, double Step) {
        if (!Swept.insert({&Innermost, getUnderlyingObject(Address)}).second)
            return 0;
        uint32_t Sweep = 1;
        for (const Loop *L = Innermost.getParentLoop(); L && Sweep < COBRA_DEEPEST_SWEEP;
             L = L->getParentLoop(), Sweep++) {
            Motion Outer = motionsIn(*L).of(Address);
            if (Outer.Wraps || (Outer.How != Motion::Listed &&
                                (Outer.How != Motion::Steady || !(std::abs(Outer.Step) > Step))))
                break;
        }
        return Sweep;
    }

    cobra_access_traits describe(const Instruction &Access) {
        const Value *Address = Access.getOperand(isa<StoreInst>(Access));
        const Loop *Innermost = Loops.getLoopFor(Access.getParent());
        for (const Loop *L = Innermost; L; L = L->getParentLoop()) {
            Motion Moves = motionsIn(*L).of(Address);
            if (Moves.How == Motion::Still)
                continue;
            // Long steps that wrap round are a multiplicative hash.
            if (Moves.How != Motion::Steady ||
                (Moves.Wraps && !(std::abs(Moves.Step) < COBRA_LONGEST_STEP)))
                return {Moves.How == Motion::Chased ? COBRA_ADDRESS_CHASED
                                                    : COBRA_ADDRESS_SCATTERED,
                        0, 0};
            double Step = std::fmin(std::ceil(std::abs(Moves.Step)), COBRA_LONGEST_STEP);
            return {COBRA_ADDRESS_STEADY, static_cast<uint32_t>(Step),
                    L == Innermost && !Moves.Wraps ? sweepOf(Address, *L, Step) : 0};
        }
        return {isa<Constant>(Address) ? COBRA_ADDRESS_GLOBAL : COBRA_ADDRESS_GIVEN, 0, 0};
    }

    const Shape &Form;
    const LoopInfo &Loops;
    std::map<const Loop *, LoopMotions> Motions;
    DenseMap<const BasicBlock *, uint32_t> ChainIn;
    DenseSet<std::pair<const Loop *, const Value *>> Swept;
};

} // namespace

Traits findTraits(const Shape &Form, const Points &Marked, const LoopInfo &Loops) {
    return TraitFinder(Form, Loops).find(Marked);
}

} // namespace cobra
