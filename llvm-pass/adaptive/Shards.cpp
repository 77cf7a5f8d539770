#include "llvm-pass/adaptive/Shards.h"

#include "llvm-pass/adaptive/Layout.h"
#include "llvm-pass/adaptive/Plan.h"

using namespace llvm;

namespace cobra {

static_assert(sizeof(cobra_shard) <= COBRA_SHARD_SIZE);

// 2^64 over the golden ratio, which spreads evenly spaced stacks evenly.
constexpr uint64_t Spreader = 0x9e3779b97f4a7c15;

static uint64_t blockSize(GlobalVariable &Unit) {
    auto *Description = cast<GlobalVariable>(Unit.getInitializer()->getOperand(0));
    cobra_unit_header Header;
    memcpy(&Header,
           cast<ConstantDataArray>(Description->getInitializer())->getRawDataValues().data(),
           sizeof Header);
    return Header.counter_count * sizeof(uint64_t) + Header.table_count * sizeof(cobra_value_table);
}

static GlobalVariable *defineZeros(Module &M, uint64_t Size) {
    auto *Bytes = ArrayType::get(Type::getInt8Ty(M.getContext()), Size);
    auto *Zeros = new GlobalVariable(M, Bytes, /*isConstant=*/false, GlobalValue::InternalLinkage,
                                     Constant::getNullValue(Bytes), "cobra.block");
    Zeros->setAlignment(Align(COBRA_SHARD_SIZE));
    return Zeros;
}

static GlobalVariable *defineShards(Module &M, uint64_t BlockSize) {
    auto *Rest = ArrayType::get(Type::getInt8Ty(M.getContext()), COBRA_SHARD_SIZE - sizeof(void *));
    SmallVector<Constant *> Shards;
    while (Shards.size() < COBRA_SHARDS)
        Shards.push_back(
            ConstantStruct::getAnon({defineZeros(M, BlockSize), Constant::getNullValue(Rest)}));
    Constant *All = ConstantStruct::getAnon(Shards);
    auto *Array = new GlobalVariable(M, All->getType(), /*isConstant=*/false,
                                     GlobalValue::InternalLinkage, All, "cobra.shards");
    Array->setAlignment(Align(COBRA_SHARD_SIZE));
    return Array;
}

static Value *stateOfThread(Instruction &Before, GlobalVariable &Shards) {
    IRBuilder<> Builder(&Before);
    Value *Thread = Builder.CreatePtrToInt(
        Builder.CreateIntrinsic(Builder.getPtrTy(), Intrinsic::thread_pointer, {}),
        Builder.getInt64Ty());
    Value *Index = Builder.CreateLShr(Builder.CreateMul(Thread, Builder.getInt64(Spreader)),
                                      64 - COBRA_SHARD_BITS);
    Value *Offset = Builder.CreateAdd(Builder.CreateMul(Index, Builder.getInt64(COBRA_SHARD_SIZE)),
                                      Builder.getInt64(offsetof(cobra_shard, state)));
    return Builder.CreateGEP(Builder.getInt8Ty(), &Shards, Offset);
}

static void callInstead(Module &M, StringRef Old, StringRef New) {
    Function *F = M.getFunction(Old);
    if (Function *Other = F ? M.getFunction(New) : nullptr)
        F->replaceAllUsesWith(Other);
    else if (F)
        F->setName(New);
}

Constant *countInShards(Module &M, GlobalVariable &Unit) {
    GlobalVariable *State = M.getNamedGlobal("cobra.state");
    if (!State)
        abandonRelink("the counting version has no probes");
    GlobalVariable *Shards = defineShards(M, blockSize(Unit));
    for (User *Next : make_early_inc_range(State->users())) {
        auto *Address = cast<Instruction>(Next);
        Address->replaceAllUsesWith(stateOfThread(*Address, *Shards));
        Address->eraseFromParent();
    }
    State->eraseFromParent();
    M.getNamedGlobal("llvm.global_ctors")->eraseFromParent();
    M.getFunction(COBRA_SPELL(COBRA_START))->removeDeadConstantUsers();
    callInstead(M, COBRA_SPELL(COBRA_ATTACH), COBRA_SPELL(COBRA_ATTACH_SHARD));
    callInstead(M, COBRA_SPELL(COBRA_SAMPLE_TARGET), COBRA_SPELL(COBRA_SAMPLE_VALUE));
    return Shards;
}

} // namespace cobra
