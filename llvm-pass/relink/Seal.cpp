#include "llvm-pass/relink/Seal.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/relink/Gather.h"
#include "llvm-pass/relink/Layout.h"
#include "llvm-pass/relink/Shards.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cobra {

constexpr StringLiteral CanCountWorkAttribute = "cobra-can-count-work";
constexpr StringLiteral OwnPrefetch = "cobra.own";

// The inliner that runs before counting takes no function of this many instructions.
constexpr unsigned NeverInlinedEarly = 100;

// A meter's counter has a cache line to itself.
constexpr uint64_t LineSize = 64;

static bool isPrefetch(const Instruction &I) {
    const auto *Call = dyn_cast<IntrinsicInst>(&I);
    return Call && Call->getIntrinsicID() == Intrinsic::prefetch;
}

static bool isCall(const Use &Next) {
    const auto *Call = dyn_cast<CallBase>(Next.getUser());
    return Call && Call->isCallee(&Next);
}

void surveyVersion(Module &M, const Plan &Asked) {
    for (size_t Index : seq(Asked.Regions.size())) {
        Function &F = gathered(M, Index);
        if (!F.hasFnAttribute(Attribute::AlwaysInline) &&
            (F.hasFnAttribute(Attribute::NoInline) || none_of(F.uses(), isCall) ||
             F.getInstructionCount() >= NeverInlinedEarly))
            F.addFnAttr(CanCountWorkAttribute);
        for (Instruction &I : make_filter_range(instructions(F), isPrefetch))
            I.setMetadata(OwnPrefetch, MDNode::get(M.getContext(), {}));
    }
}

void keepWorkCountersWhole(Module &M, const Plan &Asked) {
    for (auto [Index, Region] : enumerate(Asked.Regions))
        if (Region.CountsWork)
            gathered(M, Index).addFnAttr(Attribute::NoInline);
}

// Its address stays the program's. Calls stay in the version, unless they must pass the slot.
static void redirectUses(Function &F, size_t Index, bool PassesSlot) {
    Function *Entry = declareLike(F, COBRA_ENTRY_SYMBOL + Twine(Index));
    Entry->setVisibility(GlobalValue::HiddenVisibility);
    F.replaceUsesWithIf(Entry, [&](Use &Next) {
        return !isa<BlockAddress>(Next.getUser()) && (PassesSlot || !isCall(Next));
    });
}

// The stub changes only the flags, which no call keeps.
static std::pair<Constant *, Constant *> defineMeter(Module &M, const Twine &Name,
                                                     Constant *Target) {
    IRBuilder<> Builder(M.getContext());
    auto *Counter =
        new GlobalVariable(M, Builder.getInt64Ty(), /*isConstant=*/false,
                           GlobalValue::InternalLinkage, Builder.getInt64(0), Name + ".work");
    Counter->setAlignment(Align(LineSize));
    Function *Stub = Function::Create(FunctionType::get(Builder.getVoidTy(), false),
                                      GlobalValue::InternalLinkage, Name, M);
    Stub->addFnAttr(Attribute::Naked);
    Stub->setUWTableKind(UWTableKind::Async);
    Builder.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Stub));
    auto *Operands =
        FunctionType::get(Builder.getVoidTy(), {Builder.getPtrTy(), Builder.getPtrTy()}, false);
    Builder.CreateCall(InlineAsm::get(Operands, "lock incq ${0:c}(%rip)\njmp ${1:c}", "i,i",
                                      /*hasSideEffects=*/true),
                       {Counter, Target});
    Builder.CreateUnreachable();
    return {Stub, Counter};
}

static Constant *word(Module &M, uint64_t Value) {
    return ConstantInt::get(Type::getInt64Ty(M.getContext()), Value);
}

static void addEntry(Module &M, const PackagedRegion &Region, size_t Index, StringRef Suffix,
                     SmallVectorImpl<Constant *> &Words) {
    Function &F = gathered(M, Index);
    redirectUses(F, Index, Region.IsLoop || Region.CountsWork);
    F.setName(Region.Name + Suffix);
    // Else debuggers would show it under the name of the program's own code.
    if (DISubprogram *Source = F.getSubprogram())
        Source->replaceLinkageName(MDString::get(M.getContext(), F.getName()));
    Constant *Body = declareHidden(M, COBRA_BODY_SYMBOL + Twine(Index)), *None = word(M, 0);
    std::pair Base(None, None), Version(None, None);
    if (Region.IsLoop) {
        Base.second = declareHidden(M, baseIterationsName(Index));
        Version.second = &iterationsOf(M, Index);
    } else if (Region.CountsWork) {
        Base = defineMeter(M, Region.Name + ".meter.base", Body);
        Version = defineMeter(M, Region.Name + ".meter", &F);
    }
    Constant *Fields[] = {Body,
                          &F,
                          Base.first,
                          Version.first,
                          Base.second,
                          Version.second,
                          word(M, F.hasFnAttribute(CanCountWorkAttribute))};
    static_assert(sizeof Fields == sizeof(cobra_version_entry));
    append_range(Words, ArrayRef(Fields));
}

static uint64_t countNewPrefetches(Module &M) {
    uint64_t Count = 0;
    for (Function &F : M)
        for (Instruction &I : make_filter_range(instructions(F), isPrefetch))
            Count += !I.hasMetadata(OwnPrefetch);
    return Count;
}

void sealVersion(Module &M, const Plan &Asked) {
    GlobalVariable *Unit = M.getNamedGlobal("cobra.unit");
    SmallVector<Constant *> Words = {declareHidden(M, COBRA_TOKEN_SYMBOL), Unit ? Unit : word(M, 0),
                                     Unit ? countInShards(M, *Unit) : word(M, 0),
                                     word(M, countNewPrefetches(M)), word(M, Asked.Regions.size())};
    for (auto [Index, Region] : enumerate(Asked.Regions))
        addEntry(M, Region, Index, Unit ? ".counting" : ".relinked", Words);
    Constant *Table = ConstantStruct::getAnon(Words);
    new GlobalVariable(M, Table->getType(), /*isConstant=*/true, GlobalValue::ExternalLinkage,
                       Table, COBRA_SPELL(COBRA_VERSION_TABLE));
}

} // namespace cobra
