#include "llvm-pass/relink/Shards.h"

#include "llvm-pass/instrument/probes/Lookups.h"
#include "llvm-pass/instrument/probes/RuntimeCalls.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/relink/Layout.h"

using namespace llvm;

namespace cobra {

static_assert(sizeof(cobra_shard) <= COBRA_SHARD_SIZE);

static GlobalVariable *defineZeros(Module &M, uint64_t Size) {
    auto *Bytes = ArrayType::get(Type::getInt8Ty(M.getContext()), Size);
    auto *Zeros = new GlobalVariable(M, Bytes, /*isConstant=*/false, GlobalValue::InternalLinkage,
                                     Constant::getNullValue(Bytes), "cobra.block");
    Zeros->setAlignment(Align(COBRA_SHARD_SIZE));
    return Zeros;
}

static GlobalVariable *defineShards(Module &M, const cobra_unit_header &Header) {
    static_assert(offsetof(cobra_shard, state.tables) == sizeof(void *));
    IRBuilder<> Folder(M.getContext());
    auto *Rest = ArrayType::get(Folder.getInt8Ty(), COBRA_SHARD_SIZE - 2 * sizeof(void *));
    uint64_t CountersSize = Header.counter_count * sizeof(uint64_t);
    SmallVector<Constant *> Shards;
    while (Shards.size() < COBRA_SHARDS) {
        Constant *Block =
            defineZeros(M, CountersSize + Header.table_count * sizeof(cobra_value_table));
        Value *Tables = Folder.CreateConstGEP1_64(Folder.getInt8Ty(), Block, CountersSize);
        Shards.push_back(
            ConstantStruct::getAnon({Block, cast<Constant>(Tables), Constant::getNullValue(Rest)}));
    }
    Constant *All = ConstantStruct::getAnon(Shards);
    auto *Array = new GlobalVariable(M, All->getType(), /*isConstant=*/false,
                                     GlobalValue::InternalLinkage, All, "cobra.shards");
    Array->setAlignment(Align(COBRA_SHARD_SIZE));
    return Array;
}

static Value *findInShard(IRBuilder<> &Builder, GlobalVariable &Shards, cobra_area Area) {
    Value *Shard = entryOfThread(Builder, Shards, COBRA_SHARD_BITS, COBRA_SHARD_SIZE);
    auto Field = [&](size_t Offset) {
        return Builder.CreateConstGEP1_64(Builder.getInt8Ty(), Shard, Offset);
    };
    if (Area != COBRA_AREA_COUNTERS)
        return Field(offsetof(cobra_shard, state));
    // Threads may share a shard, which is no race of the program's.
    setNoSanitizeMetadata(
        Builder.CreateStore(Builder.getInt8(1), Field(offsetof(cobra_shard, is_used))));
    LoadInst *Block = Builder.CreateLoad(Builder.getPtrTy(), Field(offsetof(cobra_shard, block)));
    setNoSanitizeMetadata(Block);
    return Block;
}

static void callInstead(Module &M, StringRef Old, StringRef New) {
    Function *F = M.getFunction(Old);
    if (Function *Other = F ? M.getFunction(New) : nullptr)
        F->replaceAllUsesWith(Other);
    else if (F)
        F->setName(New);
}

Constant *countInShards(Module &M, GlobalVariable &Unit) {
    GlobalVariable *Shards = defineShards(M, headerOf(Unit));
    replaceLookups(M, [&](IRBuilder<> &Builder, cobra_area Area) {
        return findInShard(Builder, *Shards, Area);
    });
    M.getNamedGlobal("llvm.global_ctors")->eraseFromParent();
    M.getFunction(COBRA_SPELL(COBRA_START))->removeDeadConstantUsers();
    callInstead(M, COBRA_SPELL(COBRA_SAMPLE_TARGET), COBRA_SPELL(COBRA_SAMPLE_VALUE));
    return Shards;
}

} // namespace cobra
