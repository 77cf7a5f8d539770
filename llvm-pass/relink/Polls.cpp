#include "llvm-pass/relink/Polls.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"
#include "llvm-pass/relink/Layout.h"
#include "llvm-pass/transforms/CostModel.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cobra {

Value *readEpoch(IRBuilder<> &Builder) {
    Module &M = *Builder.GetInsertBlock()->getModule();
    LoadInst *Load = Builder.CreateLoad(
        Builder.getInt32Ty(), declareHidden(M, COBRA_SPELL(COBRA_EPOCH)), /*isVolatile=*/true);
    setNoSanitizeMetadata(Load);
    return Load;
}

Poll::Poll(BasicBlock &Header) : Header(Header), Place(&Header) {
    DominatorTree Dominators(*Header.getParent());
    for (BasicBlock *From : predecessors(&Header))
        if (Dominators.dominates(&Header, From) && !is_contained(Latches, From))
            Latches.push_back(From);
    if (!Latches.empty() && none_of(Latches, [](BasicBlock *From) {
            return hasFixedTargets(*From->getTerminator());
        })) {
        MDNode *Hints = Latches.front()->getTerminator()->getMetadata(LLVMContext::MD_loop);
        Place = SplitBlockPredecessors(&Header, Latches, "");
        Place->getTerminator()->setMetadata(LLVMContext::MD_loop, Hints);
        Latches = {Place};
    }
    for (PHINode &Phi : Header.phis())
        State.push_back(Place == &Header ? &Phi : Phi.getIncomingValueForBlock(Place));
}

Value *Poll::countIterations() {
    IRBuilder<> Builder(&Header, Header.begin());
    PHINode *Iterations = Builder.CreatePHI(Builder.getInt64Ty(), 2);
    Builder.SetInsertPoint(Header.getTerminator());
    Value *More = Builder.CreateAdd(Iterations, Builder.getInt64(1));
    for (BasicBlock *From : predecessors(&Header))
        Iterations->addIncoming(is_contained(Latches, From) ? More : Builder.getInt64(0), From);
    return Iterations;
}

BasicBlock &Poll::leaveUnless(Value *Epoch) {
    BasicBlock *Exit = BasicBlock::Create(Header.getContext(), "", Header.getParent());
    Instruction *Old = Place->getTerminator();
    IRBuilder<> Builder(Old);
    Builder
        .CreateCondBr(Builder.CreateICmpNE(readEpoch(Builder), Epoch), Exit, Old->getSuccessor(0),
                      unlikelyWeights(Header.getContext()))
        ->copyMetadata(*Old, LLVMContext::MD_loop);
    Old->eraseFromParent();
    return *Exit;
}

static bool isEpoch(const Value *Item) {
    const auto *Load = dyn_cast<LoadInst>(Item);
    return Load && Load->getPointerOperand()->getName() == COBRA_SPELL(COBRA_EPOCH);
}

void dropPolls(Function &F, uint64_t FewestEntries, FunctionAnalysisManager &Analyses) {
    SmallVector<ICmpInst *> Needless;
    for (Instruction &I : instructions(F)) {
        auto *Test = dyn_cast<ICmpInst>(&I);
        if (!Test || !Test->isEquality() || none_of(Test->operand_values(), isEpoch))
            continue;
        const Loop *L = Analyses.getResult<LoopAnalysis>(F).getLoopFor(I.getParent());
        if (L && L->isInnermost() && CostModel(F, Analyses).entries(*L) >= FewestEntries)
            Needless.push_back(Test);
    }
    for (ICmpInst *Test : Needless) {
        Test->replaceAllUsesWith(ConstantInt::getBool(F.getContext(), Test->isTrueWhenEqual()));
        Test->eraseFromParent();
    }
    for (Instruction &I : make_early_inc_range(instructions(F)))
        if (isEpoch(&I) && I.use_empty())
            I.eraseFromParent();
}

} // namespace cobra
