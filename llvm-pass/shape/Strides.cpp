#include "llvm-pass/shape/Strides.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace cobra {

// Enough for base[offset + (long)(i * stride)].field.
constexpr unsigned DeepestAddress = 6;

static Value *asStride(Value *V, const Loop &L) {
    const auto *Source = dyn_cast<Instruction>(V);
    bool Fits = V->getType()->isIntegerTy() && V->getType()->getIntegerBitWidth() <= 64;
    bool IsVariable = isa<Argument>(V) || (Source && !Source->isTerminator());
    return Fits && IsVariable && L.isLoopInvariant(V) ? V : nullptr;
}

// What is added to a header's phi on the way round; null if it changes in any other way.
static Value *stepOf(const Value *V, const Loop &L) {
    const auto *Phi = dyn_cast<PHINode>(V);
    if (!Phi || Phi->getParent() != L.getHeader() || !L.getLoopLatch())
        return nullptr;
    const auto *Next = dyn_cast<Instruction>(Phi->getIncomingValueForBlock(L.getLoopLatch()));
    bool Adds = Next && (Next->getOpcode() == Instruction::Add || isa<GetElementPtrInst>(Next));
    if (!Adds || Next->getNumOperands() != 2 || !is_contained(Next->operands(), Phi))
        return nullptr;
    return Next->getOperand(Next->getOperand(0) == Phi);
}

static bool countsIterations(const Value *V, const Loop &L) {
    if (isa<ZExtInst, SExtInst, TruncInst>(V))
        V = cast<CastInst>(V)->getOperand(0);
    return isa_and_nonnull<ConstantInt>(stepOf(V, L));
}

static Value *strideIn(const Value *Address, const Loop &L, unsigned Depth) {
    const auto *I = dyn_cast<Instruction>(Address);
    if (!I || !L.contains(I) || Depth == DeepestAddress)
        return nullptr;
    if (Value *Step = stepOf(I, L))
        return asStride(Step, L);
    if (I->getOpcode() == Instruction::Mul)
        for (unsigned Side : {0, 1})
            if (countsIterations(I->getOperand(Side), L))
                return asStride(I->getOperand(1 - Side), L);
    if (isa<GetElementPtrInst, ZExtInst, SExtInst>(I) ||
        is_contained<unsigned>({Instruction::Add, Instruction::Or, Instruction::Shl},
                               I->getOpcode()))
        for (const Value *Operand : I->operand_values())
            if (Value *Stride = strideIn(Operand, L, Depth + 1))
                return Stride;
    return nullptr;
}

Value *strideOf(const Instruction &Access, const Loop &L) {
    const Value *Address = getLoadStorePointerOperand(&Access);
    return Address ? strideIn(Address, L, 0) : nullptr;
}

MapVector<Value *, SmallVector<Instruction *, 2>> stridesAfter(BasicBlock &Block,
                                                               const LoopInfo &Loops) {
    MapVector<Value *, SmallVector<Instruction *, 2>> Found;
    if (!isa<BranchInst>(Block.getTerminator()))
        return Found;
    for (BasicBlock *Next : successors(&Block)) {
        const Loop *L = Loops.getLoopFor(Next);
        if (!L || L->getHeader() != Next || !L->isInnermost() || L->getLoopPredecessor() != &Block)
            continue;
        for (BasicBlock *Inside : L->blocks())
            for (Instruction &I : *Inside)
                if (Value *Stride = strideOf(I, *L))
                    Found[Stride].push_back(&I);
    }
    return Found;
}

} // namespace cobra
