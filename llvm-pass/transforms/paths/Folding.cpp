#include "llvm-pass/transforms/paths/Folding.h"

#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cobra {
namespace {

class Walk {
public:
    explicit Walk(const DataLayout &Layout) : Layout(Layout) {}

    void assume(BasicBlock &From, BasicBlock &To);
    void enter(BasicBlock &From, BasicBlock &To);
    Value *valueOf(Value *V) const { return Known.count(V) ? Known.lookup(V) : V; }

private:
    Value *implied(Instruction &I, ArrayRef<Value *> Operands) const;

    const DataLayout &Layout;
    DenseMap<Value *, Value *> Known;
    SmallVector<std::pair<Value *, bool>> Conditions;
};

} // namespace

void Walk::assume(BasicBlock &From, BasicBlock &To) {
    if (auto *Switch = dyn_cast<SwitchInst>(From.getTerminator())) {
        if (ConstantInt *Case = Switch->findCaseDest(&To))
            Known[Switch->getCondition()] = Case;
    } else if (auto *Branch = dyn_cast<BranchInst>(From.getTerminator());
               Branch && Branch->isConditional()) {
        bool Holds = Branch->getSuccessor(0) == &To;
        Conditions.emplace_back(Branch->getCondition(), Holds);
        Known[Branch->getCondition()] = ConstantInt::getBool(To.getContext(), Holds);
    }
}

Value *Walk::implied(Instruction &I, ArrayRef<Value *> Operands) const {
    auto *Compare = dyn_cast<ICmpInst>(&I);
    if (!Compare || Compare->getType()->isVectorTy())
        return nullptr;
    for (auto [Condition, Holds] : Conditions)
        if (std::optional<bool> Result = isImpliedCondition(
                Condition, Compare->getPredicate(), Operands[0], Operands[1], Layout, Holds))
            return ConstantInt::getBool(I.getContext(), *Result);
    return nullptr;
}

void Walk::enter(BasicBlock &From, BasicBlock &To) {
    for (Instruction &I : To) {
        Value *Result = nullptr;
        if (auto *Phi = dyn_cast<PHINode>(&I)) {
            Result = valueOf(Phi->getIncomingValueForBlock(&From));
        } else if (isa<BinaryOperator, CmpInst, CastInst, SelectInst, FreezeInst>(I)) {
            auto Operands =
                to_vector(map_range(I.operand_values(), [&](Value *V) { return valueOf(V); }));
            Result = simplifyInstructionWithOperands(&I, Operands, {Layout});
            Result = Result ? Result : implied(I, Operands);
        }
        if (Result)
            Known[&I] = Result;
    }
}

bool foldsAtEnd(ArrayRef<Way> Steps) {
    constexpr int MostEarlierBlocks = 4;
    BasicBlock *Block = Steps.front().first;
    Walk State(Block->getModule()->getDataLayout());
    for (int Count = 0; Count < MostEarlierBlocks && Block->getSinglePredecessor(); Count++) {
        State.assume(*Block->getSinglePredecessor(), *Block);
        Block = Block->getSinglePredecessor();
    }
    State.assume(*Steps[0].first, *Steps[1].first);
    for (auto [From, To] : zip(Steps, Steps.drop_front()))
        State.enter(*From.first, *To.first);
    // The condition is the first operand of both a branch and a switch.
    return isa<ConstantInt>(State.valueOf(Steps.back().first->getTerminator()->getOperand(0)));
}

} // namespace cobra
