#include "llvm-pass/transforms/phases/Slot.h"

#include "llvm-pass/instrument/probes/Lookups.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Names.h"
#include "llvm-pass/ir/Thresholds.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include "runtime/versions/abi.h"

using namespace llvm;

namespace cobra {

// So that an event fits the runtime's line, even with every letter escaped.
constexpr size_t LongestName = 150;

constexpr uint64_t CacheLine = 64;
constexpr uint64_t SlotSize = (sizeof(cobra_version_slot) + CacheLine - 1) & -CacheLine;

// As a JSON string.
static std::string regionName(const Function &F, const DebugLoc &Place) {
    std::string Name = shortName(linkerName(F)).substr(0, LongestName);
    if (Place && Place.getLine())
        Name += ":" + std::to_string(Place.getLine());
    return formatv("{0}", json::Value(json::isUTF8(Name) ? Name : json::fixUTF8(Name)));
}

Slot::Slot(Function &F, const DebugLoc &Place, unsigned VersionCount)
    : Name(regionName(F, Place)), VersionCount(VersionCount) {
    auto *Bytes = ArrayType::get(Type::getInt8Ty(F.getContext()), SlotSize << COBRA_SLOT_BITS);
    Storage = new GlobalVariable(*F.getParent(), Bytes, /*isConstant=*/false,
                                 GlobalValue::InternalLinkage, Constant::getNullValue(Bytes),
                                 "cobra.slots");
    Storage->setAlignment(Align(CacheLine));
}

Value *Slot::field(IRBuilder<> &Builder, size_t Offset) const {
    return Builder.CreateConstInBoundsGEP1_64(
        Builder.getInt8Ty(), entryOfThread(Builder, *Storage, COBRA_SLOT_BITS, SlotSize), Offset);
}

// Another thread may share the slot.
template <typename Access>
static Access *shared(Access *I) {
    I->setAtomic(AtomicOrdering::Unordered);
    I->setAlignment(Align(alignof(uint64_t)));
    setNoSanitizeMetadata(I);
    return I;
}

Value *Slot::load(IRBuilder<> &Builder, size_t Offset) const {
    return shared(Builder.CreateLoad(Builder.getInt64Ty(), field(Builder, Offset)));
}

static CallInst *callRuntime(IRBuilder<> &Builder, StringRef Name, Type *Result,
                             ArrayRef<Value *> Arguments) {
    auto Types = map_to_vector(Arguments, [](const Value *Each) { return Each->getType(); });
    FunctionCallee Entry = Builder.GetInsertBlock()->getModule()->getOrInsertFunction(
        Name, FunctionType::get(Result, Types, false));
    auto &Declared = *cast<Function>(Entry.getCallee());
    Declared.setVisibility(GlobalValue::HiddenVisibility);
    Declared.setOnlyAccessesInaccessibleMemOrArgMem();
    for (auto Promise : {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoCallback})
        Declared.addFnAttr(Promise);
    return Builder.CreateCall(Entry, Arguments);
}

Value *Slot::beginStretch(IRBuilder<> &Builder) const {
    BasicBlock *Start = Builder.GetInsertBlock();
    auto NewBlock = [&, Next = Start->getNextNode()](const char *Label) {
        return BasicBlock::Create(Builder.getContext(), Label, Start->getParent(), Next);
    };
    BasicBlock *Ask = NewBlock("cobra.ask"), *Ready = NewBlock("cobra.ready");
    Value *Left = load(Builder, offsetof(cobra_version_slot, left));
    Builder.CreateCondBr(Builder.CreateICmpSGT(Left, Builder.getInt64(0)), Ready, Ask,
                         likelyWeights(Builder.getContext()));
    Builder.SetInsertPoint(Ask);
    Value *Given = callRuntime(Builder, COBRA_SPELL(COBRA_BEGIN_STRETCH), Builder.getInt64Ty(),
                               {field(Builder, 0), Builder.CreateGlobalString(Name, "cobra.region"),
                                Builder.getInt32(VersionCount),
                                Builder.getInt32(isForcing() ? COBRA_RESTLESS : 0)});
    Builder.CreateBr(Ready);
    Builder.SetInsertPoint(Ready);
    PHINode *Iterations = Builder.CreatePHI(Builder.getInt64Ty(), 2, "cobra.iterations");
    Iterations->addIncoming(Left, Start);
    Iterations->addIncoming(Given, Ask);
    return Iterations;
}

Value *Slot::version(IRBuilder<> &Builder) const {
    return load(Builder, offsetof(cobra_version_slot, version));
}

void Slot::endStretch(IRBuilder<> &Builder, Value *Done) const {
    DebugLoc Place = Builder.getCurrentDebugLocation();
    Value *Left = Builder.CreateSub(load(Builder, offsetof(cobra_version_slot, left)), Done);
    shared(Builder.CreateStore(Left, field(Builder, offsetof(cobra_version_slot, left))));
    Builder.SetInsertPoint(SplitBlockAndInsertIfThen(
        Builder.CreateICmpSLE(Left, Builder.getInt64(0)), &*Builder.GetInsertPoint(),
        /*Unreachable=*/false, unlikelyWeights(Builder.getContext())));
    Builder.SetCurrentDebugLocation(Place);
    callRuntime(Builder, COBRA_SPELL(COBRA_END_STRETCH), Builder.getVoidTy(),
                {field(Builder, 0), Done});
}

} // namespace cobra
