#include "llvm-pass/instrument/MemoryProbes.h"

#include "llvm-pass/instrument/probes/LowerProbes.h"
#include "llvm-pass/instrument/probes/RuntimeCalls.h"
#include "llvm-pass/ir/CApi.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

extern "C" {
#include "runtime/memory/abi.h"
}

using namespace llvm;

namespace cobra {
namespace {

constexpr StringLiteral Mark = "cobra.awaits.memory.probes";
constexpr int ConstructorPriority = 1; // right after the core's

struct Access {
    Instruction *At;
    Value *Address;
    Value *Length; // of a range, else null
    cobra_memory_site Site;
    uint32_t StretchLength; // if it is the first of a stretch, else zero
};

bool isCall(const Instruction &I) {
    return isa<CallBase>(I) && !isa<IntrinsicInst>(I) && !I.hasMetadata(LLVMContext::MD_nosanitize);
}

// The unit's points, read back from its description.
class PointIndex {
public:
    explicit PointIndex(const GlobalVariable &Unit) {
        auto *Description = cast<GlobalVariable>(Unit.getInitializer()->getOperand(0));
        StringRef Bytes = cast<ConstantDataArray>(Description->getInitializer())->getAsString();
        Owned<cobra_unit> Decoded(must(cobra_unit_decode, Bytes.bytes_begin(), Bytes.size()),
                                  cobra_unit_free);
        uint32_t Next = 0;
        for (const cobra_function &F : ArrayRef(Decoded->functions, Decoded->function_count))
            for (uint32_t Point = 0; Point < cobra_function_point_count(&F); Point++)
                Points[cobra_point_discriminator(&F, Point)] = Next++;
    }

    static uint32_t discriminatorOf(const Instruction &I) {
        return I.getDebugLoc() ? I.getDebugLoc()->getDiscriminator() : 0;
    }

    uint32_t pointOf(const Instruction &I) const {
        auto Found = Points.find(discriminatorOf(I));
        return Found == Points.end() ? COBRA_NO_POINT : Found->second;
    }

private:
    DenseMap<uint64_t, uint32_t> Points; // wide keys, since the map reserves the largest two
};

class AccessFinder {
public:
    AccessFinder(Function &F, const PointIndex &Index) : Index(Index) {
        for (Instruction &I : instructions(F)) {
            if (!I.hasMetadata(LLVMContext::MD_nosanitize))
                visit(I);
            if (I.isTerminator() || isCall(I))
                endStretch();
        }
    }

    std::vector<Access> Found;

private:
    void visit(Instruction &I) {
        if (isa<LoadInst, StoreInst>(I)) {
            addTyped(I, getLoadStorePointerOperand(&I), getLoadStoreType(&I), isa<StoreInst>(I));
        } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I)) {
            addTyped(I, I.getOperand(0), I.getOperand(1)->getType(), true);
        } else if (auto *Bulk = dyn_cast<MemIntrinsic>(&I)) {
            if (auto *Copy = dyn_cast<MemTransferInst>(Bulk))
                addBulk(I, Copy->getRawSource(), Bulk->getLength(), false);
            addBulk(I, Bulk->getRawDest(), Bulk->getLength(), true);
        } else if (auto *Call = dyn_cast<IntrinsicInst>(&I)) {
            if (Call->getIntrinsicID() == Intrinsic::masked_load)
                addTyped(I, I.getOperand(0), I.getType(), false);
            else if (Call->getIntrinsicID() == Intrinsic::masked_store)
                addTyped(I, I.getOperand(1), I.getOperand(0)->getType(), true);
        }
    }

    void addTyped(Instruction &I, Value *Address, Type *Moved, bool Writes) {
        uint64_t Size = I.getModule()->getDataLayout().getTypeStoreSize(Moved).getKnownMinValue();
        add(I, Address, nullptr, Size, Writes);
    }

    void addBulk(Instruction &I, Value *Address, Value *Length, bool Writes) {
        auto *Known = dyn_cast<ConstantInt>(Length);
        if (Known && Known->getZExtValue() <= COBRA_LINE_BYTES)
            return add(I, Address, nullptr, Known->getZExtValue(), Writes);
        endStretch();
        add(I, Address, Length, COBRA_LINE_BYTES, Writes);
        StretchStart = Found.size();
    }

    void add(Instruction &I, Value *Address, Value *Length, uint64_t Size, bool Writes) {
        if (!Size || Address->getType()->getPointerAddressSpace() ||
            isa<AllocaInst>(getUnderlyingObject(Address)))
            return;
        auto InLine = static_cast<uint16_t>(std::min<uint64_t>(Size, COBRA_LINE_BYTES));
        cobra_memory_site Site = {Index.pointOf(I), PointIndex::discriminatorOf(I), 0, InLine,
                                  Writes};
        Found.push_back({&I, Address, Length, Site, 0});
    }

    void endStretch() {
        if (StretchStart < Found.size())
            Found[StretchStart].StretchLength = Found.size() - StretchStart;
        for (; StretchStart < Found.size(); StretchStart++)
            Found[StretchStart].Site.later = Found.size() - StretchStart - 1;
    }

    const PointIndex &Index;
    size_t StretchStart = 0;
};

// On x86-64 a stretch costs a subtraction, a store, a shift and a load, and each access a shift,
// a mask, a comparison with memory and a branch.
class Prober {
public:
    explicit Prober(Module &M) : M(M), Builder(M.getContext()) {
        StringRef Start = COBRA_SPELL(COBRA_MEMORY_START);
        if (!M.getFunction(Start))
            appendToGlobalCtors(M, declareRuntime(M, Start, Builder.getVoidTy(), {}),
                                ConstructorPriority);
        Filter = cast<GlobalVariable>(
            M.getOrInsertGlobal(COBRA_SPELL(COBRA_MEMORY_FILTER), Builder.getPtrTy()));
        Filter->setVisibility(GlobalValue::HiddenVisibility);
    }

    void probe(Function &F, const PointIndex &Index) {
        Instruction &Start = afterVariables(F.getEntryBlock());
        std::vector<Access> Accesses = AccessFinder(F, Index).Found;
        if (Accesses.empty())
            return;
        forgetMemoryEffects(F);
        copyCountdown(F, Start);
        GlobalVariable *Sites = defineSites(Accesses);
        std::vector<Value *> Conditions;
        for (const Access &Next : Accesses)
            Conditions.push_back(Next.Length ? nullptr : needsRuntime(Next));
        // Backwards, so that splitting a long block moves each instruction once.
        for (size_t I = Accesses.size(); I--;)
            callRuntime(Accesses[I], Conditions[I],
                        Builder.CreateConstInBoundsGEP1_64(Builder.getInt8Ty(), Sites,
                                                           I * sizeof(cobra_memory_site)));
        DominatorTree Dominators(F);
        PromoteMemToReg({Copy}, Dominators);
        for (Instruction *Read : std::exchange(Refreshes, {}))
            if (Read->use_empty()) // or its lookup would stay
                Read->eraseFromParent();
    }

private:
    static void hideFromSanitizers(GlobalVariable &Global) {
        GlobalValue::SanitizerMetadata Untouched;
        Untouched.NoAddress = Untouched.NoHWAddress = true;
        Global.setSanitizerMetadata(Untouched);
        Global.setAlignment(Align(alignof(uint64_t)));
    }

    GlobalVariable *defineSites(ArrayRef<Access> Accesses) {
        std::string Bytes;
        for (const Access &Next : Accesses)
            Bytes.append(reinterpret_cast<const char *>(&Next.Site), sizeof Next.Site);
        Constant *Content = ConstantDataArray::getString(M.getContext(), Bytes, /*AddNull=*/false);
        auto *Sites = new GlobalVariable(M, Content->getType(), true, GlobalValue::PrivateLinkage,
                                         Content, "cobra.memory.sites");
        hideFromSanitizers(*Sites);
        return Sites;
    }

    Value *load(Type *Loaded, Value *Address) {
        LoadInst *Load = Builder.CreateLoad(Loaded, Address);
        setNoSanitizeMetadata(Load);
        return Load;
    }

    Value *countdown() {
        static_assert(offsetof(cobra_memory_thread, countdown) == 0);
        return lookUp(Builder, COBRA_AREA_IMAGE_STATE, Reach::Function);
    }

    void refreshCopy(Instruction *Before) {
        Builder.SetInsertPoint(Before);
        Refreshes.push_back(cast<Instruction>(load(Builder.getInt64Ty(), countdown())));
        Builder.CreateStore(Refreshes.back(), Copy);
    }

    // Read from memory, each stretch would wait for the store of the one before. So the function
    // keeps a copy, which only a call can make stale.
    void copyCountdown(Function &F, Instruction &Start) {
        SmallVector<Instruction *> Returns = {&Start};
        for (Instruction &I : make_filter_range(instructions(F), isCall)) {
            if (I.isTerminator())
                for (BasicBlock *Next : successors(&I))
                    Returns.push_back(&*Next->getFirstInsertionPt());
            else if (!cast<CallInst>(I).isMustTailCall())
                Returns.push_back(I.getNextNode());
        }
        Builder.SetInsertPoint(&Start);
        Copy = Builder.CreateAlloca(Builder.getInt64Ty());
        for (Instruction *Before : Returns)
            refreshCopy(Before);
    }

    void startStretch(uint32_t Length) {
        Value *Left = Builder.CreateSub(Builder.CreateLoad(Builder.getInt64Ty(), Copy),
                                        Builder.getInt64(Length));
        Builder.CreateStore(Left, Copy);
        setNoSanitizeMetadata(Builder.CreateStore(Left, countdown()));
        Threshold = Builder.CreateTrunc(Builder.CreateAShr(Left, 63), Builder.getInt8Ty());
        FilterBytes = load(Builder.getPtrTy(), Filter);
    }

    Value *needsRuntime(const Access &Next) {
        Builder.SetInsertPoint(Next.At);
        if (Next.StretchLength)
            startStretch(Next.StretchLength);
        Value *Line = Builder.CreateLShr(Builder.CreatePtrToInt(Next.Address, Builder.getInt64Ty()),
                                         COBRA_LINE_SHIFT);
        Value *Byte = Builder.CreateGEP(Builder.getInt8Ty(), FilterBytes,
                                        Builder.CreateAnd(Line, COBRA_FILTER_SIZE - 1));
        return Builder.CreateICmpSGT(load(Builder.getInt8Ty(), Byte), Threshold);
    }

    void callRuntime(const Access &Next, Value *Condition, Value *Site) {
        Builder.SetInsertPoint(Next.At);
        if (Condition)
            Builder.SetInsertPoint(
                SplitBlockAndInsertIfThen(Condition, cast<Instruction>(Condition)->getNextNode(),
                                          false, unlikelyWeights(M.getContext())));
        SmallVector<Value *> Arguments = {
            Site, Builder.CreatePtrToInt(Next.Address, Builder.getInt64Ty())};
        if (Next.Length)
            Arguments.push_back(Builder.CreateZExtOrTrunc(Next.Length, Builder.getInt64Ty()));
        StringRef Callee =
            Next.Length ? COBRA_SPELL(COBRA_MEMORY_RANGE) : COBRA_SPELL(COBRA_MEMORY_ACCESS);
        cobra::callRuntime(Builder, Callee, Builder.getVoidTy(), Arguments,
                           {Leading::Unit, Leading::ImageState});
        refreshCopy(&*Builder.GetInsertPoint());
    }

    Module &M;
    IRBuilder<> Builder;
    GlobalVariable *Filter;
    AllocaInst *Copy = nullptr; // of the countdown
    SmallVector<Instruction *> Refreshes;
    // Of the current stretch. The threshold is -1 once the countdown has run out, and else zero, so
    // one comparison serves for both reasons to call the runtime.
    Value *Threshold = nullptr, *FilterBytes = nullptr;
};

} // namespace

void planMemoryProbes(Module &M, const Options &Given) {
    if (Given.EmbedsRuntime)
        return M.getContext().emitError(
            "cobra: the memory model is in libcobra_rt.a; build with cobra-cc or cobra-c++");
    PointIndex Index(*unitOf(M));
    auto HasPoint = [&](const Instruction &I) { return Index.pointOf(I) != COBRA_NO_POINT; };
    for (Function &F : M) {
        if (none_of(instructions(F), HasPoint))
            continue;
        if (F.hasOptNone())
            Prober(M).probe(F, Index);
        else
            F.addFnAttr(Mark);
    }
    shareLookups(M);
    lowerLookups(M);
}

bool insertMemoryProbes(Module &M) {
    auto IsMarked = [](const Function &F) { return !F.isDeclaration() && F.hasFnAttribute(Mark); };
    if (none_of(M, IsMarked))
        return false;
    PointIndex Index(*unitOf(M));
    Prober Probes(M);
    for (Function &F : make_filter_range(M, IsMarked)) {
        F.removeFnAttr(Mark);
        Probes.probe(F, Index);
    }
    shareLookups(M);
    lowerLookups(M);
    return true;
}

} // namespace cobra
