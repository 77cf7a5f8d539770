#include "llvm-pass/Hashing.h"

#include "llvm-pass/Instructions.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace cobra {

void Hasher::add(uint64_t Word) {
    State = (State ^ Word) * 0x9e3779b97f4a7c15ULL + 1;
    State ^= State >> 29;
}

// By name, since LLVM renumbers its opcodes between releases.
static uint64_t hashOpcode(const Instruction &I) {
    return xxh3_64bits(StringRef(I.getOpcodeName()));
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
    const auto *Number = dyn_cast<ConstantInt>(&Operand);
    bool Decides = isa<CmpInst, SwitchInst, BinaryOperator>(User);
    return Number && Decides ? Number->getLimitedValue() : 0;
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
        Strict.add(hashOpcode(I));
        Strict.add(I.getType()->getScalarSizeInBits());
        if (const auto *Compare = dyn_cast<CmpInst>(&I))
            Strict.add(Compare->getPredicate());
        for (const Value *Operand : I.operand_values())
            Strict.add(hashOperand(I, *Operand));
    }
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
        for (const BasicBlock *Next : successors(&Block))
            Body.add(Position[Next]);
    }
    return std::max<uint32_t>(Body.value(), COBRA_UNCOUNTED_HASH + 1);
}

} // namespace cobra
