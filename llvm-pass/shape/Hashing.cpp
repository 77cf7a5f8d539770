#include "llvm-pass/shape/Hashing.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace cobra {

void Hasher::add(uint64_t Word) {
    State = (State ^ Word) * 0x9e3779b97f4a7c15ULL + 1;
    State ^= State >> 29;
}

// By name, since LLVM renumbers its opcodes between releases.
// Signed and unsigned forms are alike, as a check elsewhere may turn one into the other.
static uint64_t hashOpcode(const Instruction &I) {
    bool HasSign = I.isIntDivRem() || isa<ZExtInst, SExtInst, AShrOperator, LShrOperator>(I);
    return xxh3_64bits(StringRef(I.getOpcodeName()).drop_front(HasSign));
}

// A number after a dot depends on what else the file holds.
static uint64_t hashSymbol(const GlobalValue &Symbol) {
    if (Symbol.hasPrivateLinkage())
        return 0;
    StringRef Name = Symbol.getName();
    return xxh3_64bits(Name.contains('.') ? Name.rtrim(".0123456789") : Name);
}

static uint64_t hashOperand(const Instruction &User, const Value &Operand) {
    if (const auto *Source = dyn_cast<Instruction>(&Operand))
        return hashOpcode(*Source);
    if (const auto *Parameter = dyn_cast<Argument>(&Operand))
        return Parameter->getArgNo() + 1;
    if (const auto *Symbol = dyn_cast<GlobalValue>(&Operand))
        return hashSymbol(*Symbol);
    if (!isa<CmpInst, SwitchInst, BinaryOperator>(User))
        return 0;
    if (const auto *Real = dyn_cast<ConstantFP>(&Operand))
        return Real->getValueAPF().bitcastToAPInt().getLimitedValue();
    const auto *Number = dyn_cast<ConstantInt>(&Operand);
    return Number ? Number->getLimitedValue() : 0;
}

static void addInstruction(Hasher &Hash, const Instruction &I) {
    Hash.add(hashOpcode(I));
    Hash.add(I.getType()->getScalarSizeInBits());
    if (const auto *Compare = dyn_cast<CmpInst>(&I))
        Hash.add(Compare->isSigned() ? ICmpInst::getUnsignedPredicate(Compare->getPredicate())
                                     : Compare->getPredicate());
    for (const Value *Operand : operandsOf(I))
        Hash.add(hashOperand(I, *Operand));
}

// Where in its object a loaded value lies; zero for any other value.
static int64_t fieldOffset(const Value &Loaded, const DataLayout &Layout) {
    const auto *Load = dyn_cast<LoadInst>(&Loaded);
    if (!Load)
        return 0;
    APInt Offset(Layout.getIndexTypeSizeInBits(Load->getPointerOperandType()), 0);
    Load->getPointerOperand()->stripAndAccumulateInBoundsConstantOffsets(Layout, Offset);
    return Offset.getSExtValue();
}

// Fields count by their order alone, so a branch keeps its weights when a struct grows.
static void addCondition(Hasher &Hash, const Value &Part, unsigned Depth) {
    const auto *I = dyn_cast<Instruction>(&Part);
    if (const auto *Parameter = dyn_cast<Argument>(&Part))
        Hash.add(Parameter->getArgNo() + 1);
    if (!I || isa<PHINode>(I))
        return;
    addInstruction(Hash, *I);
    if (isa<CmpInst>(I))
        Hash.add(fieldOffset(*I->getOperand(0), I->getModule()->getDataLayout()) <
                 fieldOffset(*I->getOperand(1), I->getModule()->getDataLayout()));
    if (Depth && !isa<CallBase, LoadInst>(I))
        for (const Value *Operand : I->operand_values())
            addCondition(Hash, *Operand, Depth - 1);
}

static uint64_t hashBranch(const Instruction &Terminator) {
    constexpr unsigned ConditionDepth = 3; // from `a && b` past a comparison and a cast to a load
    Hasher Hash;
    addInstruction(Hash, Terminator);
    if (isa<BranchInst, SwitchInst>(Terminator))
        addCondition(Hash, *Terminator.getOperand(0), ConditionDepth);
    return Hash.value();
}

cobra_block hashBlock(const BasicBlock &Block) {
    Hasher Strict, Loose;
    cobra_block Result = {};
    for (const Instruction &I : Block) {
        // A phi changes with the block's predecessors, which is no change to the block.
        if (isMarker(I) || isa<PHINode>(I))
            continue;
        Result.size++;
        Loose.add(hashOpcode(I));
        addInstruction(Strict, I);
    }
    Result.branch_hash = hashBranch(*Block.getTerminator());
    Strict.add(Result.branch_hash);
    Result.strict_hash = Strict.value();
    Result.loose_hash = Loose.value();
    return Result;
}

uint32_t hashBody(const Function &F) {
    DenseMap<const BasicBlock *, unsigned> Position;
    for (const BasicBlock &Block : F)
        Position.try_emplace(&Block, Position.size());
    Hasher Body;
    for (const BasicBlock &Block : F) {
        Body.add(hashBlock(Block).strict_hash);
        for (const Instruction &I : Block)
            if (isa<CmpInst>(I))
                for (const Value *Compared : I.operand_values())
                    Body.add(fieldOffset(*Compared, F.getParent()->getDataLayout()));
        for (const BasicBlock *Next : successors(&Block))
            Body.add(Position[Next]);
    }
    return std::max<uint32_t>(Body.value(), COBRA_UNCOUNTED_HASH + 1);
}

} // namespace cobra
