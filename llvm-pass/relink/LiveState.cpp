#include "llvm-pass/relink/LiveState.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cobra {

constexpr uint64_t FieldAlignment = 8;

bool Handover::defines(Value *Item) const {
    auto *I = dyn_cast<Instruction>(Item);
    return I && Blocks.contains(I->getParent());
}

bool Handover::isState(const Value *Item) const {
    return isa<PHINode>(Item) && cast<PHINode>(Item)->getParent() == Header;
}

bool isLeftBehind(const Instruction &I) {
    return I.isLifetimeStartOrEnd() || isa<DbgInfoIntrinsic>(I);
}

static void noteInput(Handover &Own, Value *Input) {
    if (!isa<Instruction, Argument>(Input) || Own.defines(Input))
        return;
    auto *Address = dyn_cast<GetElementPtrInst>(Input);
    if (!isa<CastInst>(Input) && !(Address && Address->hasAllConstantIndices())) {
        Own.Carried.insert(Input);
        return;
    }
    noteInput(Own, cast<Instruction>(Input)->getOperand(0));
    Own.Remade.insert(cast<Instruction>(Input));
}

static void noteInputsOf(Handover &Own, BasicBlock &Block) {
    for (Instruction &I : Block)
        for (Use &Operand : I.operands())
            if (auto *Phi = dyn_cast<PHINode>(&I);
                Phi ? Own.Blocks.contains(Phi->getIncomingBlock(Operand)) : !isLeftBehind(I))
                noteInput(Own, Operand);
}

const Handover *LiveState::find(const BasicBlock *Header) const {
    auto Found = find_if(Handovers, [&](const Handover &Next) { return Next.Header == Header; });
    return Found == Handovers.end() ? nullptr : &*Found;
}

Handover LiveState::plan(const LongLoop &Loop) const {
    Handover Own = {Loop.Header, Loop.IsInnermost, unsigned(Handovers.size() + 1), {}, {}, {}, {}};
    Own.Blocks.insert(Loop.Header);
    for (size_t Index = 0; Index < Own.Blocks.size(); Index++) {
        for (BasicBlock *Next : successors(Own.Blocks[Index])) {
            if (const Handover *Border = find(Next))
                Own.Borders.insert(Border);
            else
                Own.Blocks.insert(Next);
        }
    }
    for (PHINode &Phi : Loop.Header->phis())
        Own.Carried.insert(&Phi);
    for (BasicBlock *Block : Own.Blocks)
        noteInputsOf(Own, *Block);
    for (const Handover *Border : Own.Borders) {
        noteInputsOf(Own, *Border->Header);
        for (Value *Later : Border->Carried)
            if (!Border->isState(Later))
                noteInput(Own, Later);
    }
    return Own;
}

LiveState::LiveState(Function &F, ArrayRef<LongLoop> Loops)
    : Known(traceLabels(F).value_or(Labels())) {
    auto SizeOf = [&](Type *Held) {
        return alignTo(F.getParent()->getDataLayout().getTypeAllocSize(Held), FieldAlignment);
    };
    Size = std::max<uint64_t>(sizeof(uint64_t),
                              F.getReturnType()->isVoidTy() ? 0 : SizeOf(F.getReturnType()));
    for (const LongLoop &Loop : Loops)
        Loop.Header->splitBasicBlock(Loop.Header->getFirstInsertionPt());
    for (const LongLoop &Loop : Loops) {
        if (Loop.Parent && !find(Loop.Parent))
            continue;
        Handover Next = plan(Loop);
        if (any_of(Next.Carried, [&](Value *Item) { return Known.Holders.contains(Item); }))
            continue;
        for (Value *Carried : Next.Carried)
            if (Offsets.try_emplace(Carried, Size).second)
                Size += SizeOf(Carried->getType());
        Handovers.push_back(std::move(Next));
    }
}

Value *LiveState::allocate(IRBuilder<> &Builder) const {
    AllocaInst *Start = Builder.CreateAlloca(ArrayType::get(Builder.getInt8Ty(), Size));
    Start->setAlignment(Align(FieldAlignment));
    return Start;
}

Value *LiveState::load(IRBuilder<> &Builder, Value *Start, Value *Carried) const {
    Value *Field = Builder.CreateConstGEP1_64(Builder.getInt8Ty(), Start, Offsets.lookup(Carried));
    return Builder.CreateAlignedLoad(Carried->getType(), Field, Align(FieldAlignment));
}

void LiveState::store(IRBuilder<> &Builder, Value *Start, Value *Carried, Value *Now) const {
    Value *Field = Builder.CreateConstGEP1_64(Builder.getInt8Ty(), Start, Offsets.lookup(Carried));
    Builder.CreateAlignedStore(Now, Field, Align(FieldAlignment));
}

Value *LiveState::loadResult(IRBuilder<> &Builder, Value *Start, Type *Result) {
    return Builder.CreateAlignedLoad(Result, Start, Align(FieldAlignment));
}

void LiveState::storeResult(IRBuilder<> &Builder, Value *Start, Value *Result) {
    Builder.CreateAlignedStore(Result, Start, Align(FieldAlignment));
}

} // namespace cobra
