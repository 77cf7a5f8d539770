#include "llvm-pass/instrument/Motion.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"

#include <cmath>

using namespace llvm;

namespace cobra {

// Bounds the recursion. An address that takes more steps than this is no plain index.
constexpr unsigned LongestDerivation = 24;

static std::optional<double> constantIn(const Value *V) {
    const auto *Number = dyn_cast<ConstantInt>(V);
    return Number ? std::optional(Number->getValue().signedRoundToDouble()) : std::nullopt;
}

static Motion scaledBy(Motion M, double Factor) {
    return {M.How, M.Step ? M.Step * Factor : 0, std::isinf(Factor) ? 0 : M.Offset * Factor,
            M.Wraps};
}

static Motion sumOf(Motion A, Motion B) {
    return {std::max(A.How, B.How), std::isinf(B.Step) ? B.Step : A.Step + B.Step,
            A.Offset + B.Offset, A.Wraps || B.Wraps};
}

static Motion irregular(Motion M) {
    return {M.How == Motion::Still ? Motion::Still : std::max(M.How, Motion::Scattered)};
}

static double sizeOf(Type *Element, const DataLayout &Layout) {
    return Layout.getTypeAllocSize(Element).getKnownMinValue();
}

std::optional<double> LoopMotions::distance(const Value *V, const PHINode &From, Visited &Seen) {
    const auto *I = dyn_cast<Instruction>(V);
    if (V == &From || (isa<PHINode>(V) && Seen.contains(V)))
        return 0;
    Seen.insert(V);
    if (!I || !L.contains(I) || Seen.size() > LongestDerivation)
        return std::nullopt;
    if (isa<PHINode>(I) && I->getParent() != L.getHeader()) {
        double Longest = 0;
        for (const Value *Way : I->operand_values()) {
            std::optional<double> Step = distance(Way, From, Seen);
            if (!Step)
                return std::nullopt;
            Longest = std::abs(*Step) > std::abs(Longest) ? *Step : Longest;
        }
        return Longest;
    }
    const auto *Address = dyn_cast<GetElementPtrInst>(I);
    bool Subtracts = I->getOpcode() == Instruction::Sub;
    if (I->getNumOperands() != 2 || !(Address || Subtracts || I->getOpcode() == Instruction::Add))
        return std::nullopt;
    double Unit = Address ? sizeOf(Address->getSourceElementType(), Layout) : Subtracts ? -1 : 1;
    std::optional<double> Added = constantIn(I->getOperand(1));
    if (!Added && !L.isLoopInvariant(I->getOperand(1)))
        return std::nullopt;
    std::optional<double> Before = distance(I->getOperand(0), From, Seen);
    return Before ? std::optional(Added ? *Before + *Added * Unit : INFINITY) : std::nullopt;
}

std::optional<double> LoopMotions::stepOf(const PHINode &Phi) {
    double Longest = 0;
    for (unsigned Way = 0; Way < Phi.getNumIncomingValues(); Way++) {
        if (!L.contains(Phi.getIncomingBlock(Way)))
            continue;
        Visited Seen;
        std::optional<double> Step = distance(Phi.getIncomingValue(Way), Phi, Seen);
        if (!Step)
            return std::nullopt;
        Longest = std::abs(*Step) > std::abs(Longest) ? *Step : Longest;
    }
    return Longest;
}

// The counter of an inner loop moves as its start does, since its own step leads back to it.
Motion LoopMotions::ofPhi(const PHINode &Phi, unsigned Depth) {
    if (Phi.getParent() == L.getHeader()) {
        std::optional<double> Step = stepOf(Phi);
        return !Step ? Motion{Motion::Scattered} : *Step ? Motion{Motion::Steady, *Step} : Motion{};
    }
    Motion Wildest;
    for (const Value *Way : Phi.operand_values())
        if (Motion M = of(Way, Depth); M.How > Wildest.How)
            Wildest = M;
    return Wildest;
}

Motion LoopMotions::ofAddress(const GetElementPtrInst &Address, unsigned Depth) {
    Motion Sum = of(Address.getPointerOperand(), Depth);
    for (auto Index = gep_type_begin(Address); Index != gep_type_end(Address); ++Index) {
        if (StructType *Record = Index.getStructTypeOrNull())
            Sum.Offset += static_cast<uint64_t>(Layout.getStructLayout(Record)->getElementOffset(
                static_cast<unsigned>(constantIn(Index.getOperand()).value_or(0))));
        else
            Sum = sumOf(Sum, scaledBy(of(Index.getOperand(), Depth),
                                      sizeOf(Index.getIndexedType(), Layout)));
    }
    return Sum;
}

Motion LoopMotions::ofArithmetic(const BinaryOperator &I, unsigned Depth) {
    Motion Left = of(I.getOperand(0), Depth), Right = of(I.getOperand(1), Depth);
    std::optional<double> Constant = constantIn(I.getOperand(1));
    unsigned Opcode = I.getOpcode();
    if (Opcode == Instruction::Add || Opcode == Instruction::Or) // of bits that do not overlap
        return sumOf(Left, Right);
    if (Opcode == Instruction::Sub)
        return sumOf(Left, scaledBy(Right, -1));
    if (Left.How == Motion::Still && I.isCommutative() && !Constant)
        std::swap(Left, Right);
    if (Right.How != Motion::Still)
        return irregular(sumOf(Left, Right));
    switch (Opcode) {
    case Instruction::Mul:
        return scaledBy(Left, Constant.value_or(INFINITY));
    case Instruction::Shl:
        return scaledBy(Left, std::exp2(Constant.value_or(INFINITY)));
    case Instruction::LShr:
    case Instruction::AShr:
        return scaledBy(Left, std::exp2(-Constant.value_or(0)));
    case Instruction::And:
    case Instruction::URem:
    case Instruction::SRem:
        Left.Wraps |= Left.How == Motion::Steady && Constant != UINT32_MAX;
        return Left;
    default:
        return irregular(Left);
    }
}

Motion LoopMotions::ofInstruction(const Instruction &I, unsigned Depth) {
    if (const auto *Phi = dyn_cast<PHINode>(&I))
        return ofPhi(*Phi, Depth);
    if (const auto *Address = dyn_cast<GetElementPtrInst>(&I))
        return ofAddress(*Address, Depth);
    if (const auto *Arithmetic = dyn_cast<BinaryOperator>(&I))
        return ofArithmetic(*Arithmetic, Depth);
    if (isa<CastInst, FreezeInst>(I))
        return of(I.getOperand(0), Depth);
    if (const auto *Load = dyn_cast<LoadInst>(&I)) {
        Motion Source = of(Load->getPointerOperand(), Depth);
        return Source.How == Motion::Steady ? Motion{Motion::Listed} : irregular(Source);
    }
    Motion All = {I.mayReadOrWriteMemory() ? Motion::Scattered : Motion::Still};
    for (const Value *Operand : I.operand_values())
        All = sumOf(All, of(Operand, Depth));
    return irregular(All);
}

Motion LoopMotions::of(const Value *V, unsigned Depth) {
    const auto *I = dyn_cast<Instruction>(V);
    if (!I || !L.contains(I))
        return {Motion::Still, 0, constantIn(V).value_or(0)};
    if (auto [Entry, IsNew] = Known.try_emplace(V); !IsNew)
        return Entry->second;
    Motion Result =
        Depth < LongestDerivation ? ofInstruction(*I, Depth + 1) : Motion{Motion::Scattered};
    return Known[V] = Result;
}

} // namespace cobra
