#include "llvm-pass/transforms/values/Overlap.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/LoopValue.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace cobra {
namespace {

// Each costs about five instructions for every run of the loop.
constexpr size_t MostHazards = 12;

struct Hazard {
    StoreInst *Store;
    MemoryLocation Field;
};

} // namespace

bool walksArray(StoreInst &Store, const Loop &L, FunctionAnalysisManager &Analyses) {
    auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(*Store.getFunction());
    const auto *Offset = dyn_cast<SCEVAddRecExpr>(
        Evolution.removePointerBase(Evolution.getSCEV(Store.getPointerOperand())));
    return Store.isSimple() && L.isInnermost() && Offset && Offset->getLoop() == &L;
}

// False if something other than a plain store may write the field.
static bool addHazards(const Loop &L, const MemoryLocation &Field, AAResults &Aliases,
                       SmallVectorImpl<Hazard> &Hazards) {
    SmallVector<Hazard> Found;
    for (BasicBlock *Block : L.blocks()) {
        for (Instruction &I : *Block) {
            if (!I.mayWriteToMemory() || !isModSet(Aliases.getModRefInfo(&I, Field)))
                continue;
            auto *Store = dyn_cast<StoreInst>(&I);
            if (!Store || !Store->isSimple())
                return false;
            Found.push_back({Store, Field});
        }
    }
    Hazards.append(Found);
    return true;
}

static void hoistFields(Loop &L, SmallVectorImpl<Hazard> &Hazards,
                        FunctionAnalysisManager &Analyses) {
    Function &F = *L.getHeader()->getParent();
    SmallVector<Instruction *> Fields;
    for (BasicBlock *Block : L.blocks()) {
        for (Instruction &I : *Block) {
            bool IsRead = isa<LoadInst>(I) && !I.use_empty();
            auto Read = IsRead ? LoopValue::of(I, L, Analyses) : std::nullopt;
            auto Field = Read ? Read->onlyField() : std::nullopt;
            if (Field && addHazards(L, *Field, Analyses.getResult<AAManager>(F), Hazards))
                Fields.push_back(&I);
        }
    }
    for (Instruction *Load : Fields) {
        Load->moveBefore(L.getLoopPreheader()->getTerminator());
        Load->dropUnknownNonDebugMetadata(LLVMContext::MD_tbaa);
    }
    PreservedAnalyses Graph;
    Graph.preserveSet<CFGAnalyses>();
    Analyses.invalidate(F, Graph);
}

// Distances are taken in the store's direction and wrap, so this assumes nothing of the addresses.
static Value *missesField(const Hazard &Risk, const Loop &L, Value *Repeats,
                          ScalarEvolution &Evolution, SCEVExpander &Expander) {
    Instruction *Before = L.getLoopPreheader()->getTerminator();
    MemoryLocation Written = MemoryLocation::get(Risk.Store);
    const auto *Walk = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Risk.Store->getPointerOperand()));
    const auto *Step = Walk && Walk->getLoop() == &L
                           ? dyn_cast<SCEVConstant>(Walk->getStepRecurrence(Evolution))
                           : nullptr;
    auto IsPlain = [](const MemoryLocation &Place) {
        return !Place.Ptr->getType()->getPointerAddressSpace() && !isScalable(Place.Size);
    };
    if (!Step || Step->isZero() || !IsPlain(Written) || !IsPlain(Risk.Field) ||
        !Expander.isSafeToExpandAt(Walk->getStart(), Before))
        return nullptr;
    IRBuilder<> Builder(Before);
    Type *Integer = Repeats->getType();
    auto Number = [&](uint64_t Of) { return ConstantInt::get(Integer, Of); };
    Value *Lower =
        Builder.CreatePtrToInt(Expander.expandCodeFor(Walk->getStart(), nullptr, Before), Integer);
    Value *Upper = Builder.CreatePtrToInt(const_cast<Value *>(Risk.Field.Ptr), Integer);
    uint64_t LowerSize = Written.Size.getValue(), UpperSize = Risk.Field.Size.getValue();
    if (Step->getAPInt().isNegative()) {
        std::swap(Lower, Upper);
        std::swap(LowerSize, UpperSize);
    }
    Value *Gap =
        Builder.CreateFreeze(Builder.CreateSub(Builder.CreateSub(Upper, Lower), Number(LowerSize)));
    Value *StartsClear = Builder.CreateICmpULE(Gap, Number(-(LowerSize + UpperSize)));
    Value *Steps = Builder.CreateUDiv(Gap, Number(Step->getAPInt().abs().getZExtValue()));
    return Builder.CreateAnd(StartsClear, Builder.CreateICmpUGE(Steps, Repeats));
}

Value *testForNoOverlap(Loop &L, const MemoryLocation &Field, FunctionAnalysisManager &Analyses) {
    Function &F = *L.getHeader()->getParent();
    SmallVector<Hazard> Hazards;
    if (!addHazards(L, Field, Analyses.getResult<AAManager>(F), Hazards))
        return nullptr;
    hoistFields(L, Hazards, Analyses);
    auto &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
    SCEVExpander Expander = makeExpander(Evolution, "overlap");
    IRBuilder<> Builder(L.getLoopPreheader()->getTerminator());
    Instruction *Before = &*Builder.GetInsertPoint();
    Type *Integer = Builder.getIntPtrTy(F.getParent()->getDataLayout());
    const SCEV *Most = Evolution.getSymbolicMaxBackedgeTakenCount(&L);
    if (Hazards.size() > MostHazards || isa<SCEVCouldNotCompute>(Most) ||
        Evolution.getWiderType(Integer, Most->getType()) != Integer ||
        !Expander.isSafeToExpandAt(Most, Before))
        return nullptr;
    Value *Repeats = Builder.CreateZExt(
        Builder.CreateFreeze(Expander.expandCodeFor(Most, nullptr, Before)), Integer);
    Value *AllMiss = Builder.getTrue();
    for (const Hazard &Risk : Hazards) {
        Value *Misses = missesField(Risk, L, Repeats, Evolution, Expander);
        if (!Misses)
            return nullptr;
        AllMiss = Builder.CreateAnd(Misses, AllMiss);
    }
    return AllMiss;
}

} // namespace cobra
