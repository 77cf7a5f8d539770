#include "llvm-pass/optimise/LoopCopies.h"

#include "llvm-pass/Compat.h"
#include "llvm-pass/Instructions.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace cobra {

unsigned codeSize(const BasicBlock &Block) {
    return count_if(Block, [](const Instruction &I) { return !isMarker(I) && !isa<PHINode>(I); });
}

unsigned codeSize(const Function &F) {
    unsigned Size = 0;
    for (const BasicBlock &Block : F)
        Size += codeSize(Block);
    return Size;
}

unsigned codeSize(ArrayRef<BasicBlock *> Blocks) {
    unsigned Size = 0;
    for (const BasicBlock *Block : Blocks)
        Size += codeSize(*Block);
    return Size;
}

bool canCopyLoop(const Loop &L) {
    const Function &F = *L.getHeader()->getParent();
    auto IsFixed = [](const BasicBlock *Block) {
        return Block->hasAddressTaken() || hasFixedTargets(*Block->getTerminator());
    };
    return !L.getHeader()->isEHPad() && none_of(L.blocks(), IsFixed) && canCopyBody(F) &&
           !F.callsFunctionThatReturnsTwice();
}

void isolateLoop(Loop &L, DominatorTree &Dominators, LoopInfo &Loops) {
    if (!L.getLoopPreheader())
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

SmallVector<BasicBlock *> copyLoop(const Loop &L, ValueToValueMapTy &Map) {
    Function *F = L.getHeader()->getParent();
    SmallVector<BasicBlock *> Copies;
    BasicBlock *Preheader = L.getLoopPreheader();
    Map[Preheader] = Copies.emplace_back(CloneBasicBlock(Preheader, Map, ".copy", F));
    for (BasicBlock *Block : L.blocks())
        Map[Block] = Copies.emplace_back(CloneBasicBlock(Block, Map, ".copy", F));
    remapInstructionsInBlocks(Copies, Map);
    joinExits(L, Map);
    return Copies;
}

void setShares(Instruction &Terminator, ArrayRef<double> Shares) {
    constexpr double Whole = 1 << 20;
    SmallVector<uint32_t> Weights;
    for (double Share : Shares)
        Weights.push_back(1 + uint32_t(std::clamp(Share, 0.0, 1.0) * Whole));
    Terminator.setMetadata(LLVMContext::MD_prof,
                           MDBuilder(Terminator.getContext()).createBranchWeights(Weights));
}

} // namespace cobra
