#include "llvm-pass/transforms/phases/LoopBoundary.h"

#include "llvm-pass/ir/Cloning.h"
#include "llvm-pass/ir/Compat.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cobra {

static SetVector<Value *> partsOf(const Loop &L) {
    SmallVector<BasicBlock *> Ends = {L.getHeader()};
    L.getUniqueExitBlocks(Ends);
    SetVector<Value *> Parts(Ends.begin(), Ends.end());
    auto AddInput = [&](const Use &Operand) {
        const auto *Phi = dyn_cast<PHINode>(Operand.getUser());
        if (isa<Argument, Instruction>(Operand) && L.isLoopInvariant(Operand) &&
            (!Phi || L.contains(Phi->getIncomingBlock(Operand))))
            Parts.insert(Operand);
    };
    for (BasicBlock *Block : Ends) {
        for (PHINode &Phi : Block->phis()) {
            Parts.insert(&Phi);
            for_each(Phi.operands(), AddInput);
        }
    }
    for (BasicBlock *Block : L.blocks())
        for (Instruction &I : *Block)
            for_each(I.operands(), AddInput);
    return Parts;
}

LoopBoundary::LoopBoundary(const Loop &L) : Test(L.getHeader()->getTerminator()) {
    append_range(Parts, partsOf(L));
}

LoopBoundary LoopBoundary::in(const ValueToValueMapTy &Map) const {
    LoopBoundary Copy = *this;
    for (WeakVH &Part : Copy.Parts)
        Part = &*Map.lookup(Part);
    Copy.Test = &*Map.lookup(Test);
    return Copy;
}

const Loop *LoopBoundary::loop(FunctionAnalysisManager &Analyses) const {
    if (is_contained(Parts, nullptr))
        return nullptr;
    auto *Header = cast<BasicBlock>(Parts.front());
    Function &F = *Header->getParent();
    const Loop *L = Analyses.getResult<LoopAnalysis>(F).getLoopFor(Header);
    if (!L || L->getHeader() != Header ||
        !L->isLCSSAForm(Analyses.getResult<DominatorTreeAnalysis>(F)))
        return nullptr;
    SetVector<Value *> Now = partsOf(*L);
    bool IsSame = Now.size() == Parts.size() &&
                  all_of(Parts, [&](Value *Part) { return Now.contains(Part); });
    return IsSame ? L : nullptr;
}

LoopCopy LoopBoundary::bringTo(const LoopBoundary &Home, FunctionAnalysisManager &Analyses) const {
    const Loop &L = *loop(Analyses);
    auto *HomeHeader = cast<BasicBlock>(Home.Parts.front());
    DenseMap<Value *, Value *> OwnPart;
    ValueToValueMapTy Map;
    for (auto [Own, Theirs] : zip(Parts, Home.Parts)) {
        OwnPart[Theirs] = Own;
        Map[Own] = &*Theirs;
    }
    LoopCopy Copy;
    Copy.Blocks = cloneBlocks(L.getBlocks(), Map, *HomeHeader->getParent(), ".version");
    Copy.Header = Copy.Blocks.front();
    Copy.HasOwnTest =
        Test != L.getHeader()->getTerminator() || Home.Test != HomeHeader->getTerminator();
    for (PHINode &Phi : HomeHeader->phis()) {
        PHINode *Own = Copy.State.emplace_back(cast<PHINode>(Map[OwnPart[&Phi]]));
        for (unsigned Way : reverse(seq(Own->getNumIncomingValues())))
            if (!L.contains(Own->getIncomingBlock(Way)))
                Own->removeIncomingValue(Way);
    }
    remapInstructionsInBlocks(Copy.Blocks, Map);
    SmallVector<BasicBlock *> Exits;
    L.getUniqueExitBlocks(Exits);
    for (BasicBlock *Exit : Exits)
        for (PHINode &Phi : Exit->phis())
            for (auto [From, Leaving] : zip(Phi.blocks(), Phi.incoming_values()))
                if (L.contains(From))
                    cast<PHINode>(Map[&Phi])->addIncoming(
                        isa<Argument, Instruction>(Leaving) ? &*Map[Leaving] : &*Leaving,
                        cast<BasicBlock>(Map[From]));
    return Copy;
}

} // namespace cobra
