#include "llvm-pass/ir/LoopValue.h"

#include "llvm-pass/ir/Instructions.h"
#include "llvm-pass/ir/Legality.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/MustExecute.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace cobra {

// Enough for a virtual call on a member: the member, its table, the slot, and their addresses.
constexpr size_t MostSteps = 10;

bool LoopValue::collect(Value &V, function_ref<bool(Instruction &)> IsSafe) {
    if (L->isLoopInvariant(&V))
        return true;
    auto &I = cast<Instruction>(V);
    auto *Load = dyn_cast<LoadInst>(&I);
    bool IsPure = isa<GetElementPtrInst, CastInst, BinaryOperator>(I) && !I.isIntDivRem() &&
                  !mayRaiseFpException(I);
    if (Steps.size() == MostSteps || !(Load ? Load->isSimple() && IsSafe(I) : IsPure))
        return false;
    Steps.insert(Steps.begin(), &I);
    return all_of(I.operand_values(), [&](Value *Operand) { return collect(*Operand, IsSafe); });
}

// Whether the first iteration gets there, with nothing on the way that may end or stall it.
static bool isSurelyReached(const Instruction &I, const Loop &L) {
    SmallPtrSet<const BasicBlock *, 4> Seen;
    for (const BasicBlock *Block = L.getHeader(); Block && Seen.insert(Block).second;
         Block = Block->getUniqueSuccessor())
        for (const Instruction &Before : *Block)
            if (&Before == &I || !isGuaranteedToTransferExecutionToSuccessor(&Before))
                return &Before == &I;
    return false;
}

std::optional<LoopValue> LoopValue::of(Value &Used, const Loop &L,
                                       FunctionAnalysisManager &Analyses) {
    auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(*L.getHeader()->getParent());
    ICFLoopSafetyInfo Safety;
    Safety.computeLoopSafetyInfo(&L);
    LoopValue Result(Used, L);
    auto IsSafe = [&](Instruction &Load) {
        const Value *Base = getPointerOperand(&Load)->stripInBoundsConstantOffsets();
        return isSurelyReached(Load, L) ||
               (L.isLoopInvariant(Base) && isSafeToSpeculativelyExecute(&Load)) ||
               (L.isInnermost() && Safety.isGuaranteedToExecute(Load, &Dominators, &L));
    };
    return Result.collect(Used, IsSafe) ? std::optional(Result) : std::nullopt;
}

bool LoopValue::isFixedPlace(Value &Used, const Loop &L, FunctionAnalysisManager &Analyses) {
    auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(*L.getHeader()->getParent());
    SmallVector<BasicBlock *> Latches;
    L.getLoopLatches(Latches);
    return LoopValue(Used, L).collect(Used, [&](Instruction &Load) {
        auto Follows = [&](BasicBlock *End) { return Dominators.dominates(Load.getParent(), End); };
        return isSafeToSpeculativelyExecute(&Load) || all_of(Latches, Follows);
    });
}

// Scopes tell accesses apart only within one iteration.
static MemoryLocation placeOf(const LoadInst &Load) {
    MemoryLocation Place = MemoryLocation::get(&Load);
    Place.AATags.Scope = Place.AATags.NoAlias = nullptr;
    return Place;
}

std::optional<MemoryLocation> LoopValue::onlyField() const {
    auto Loads = to_vector(make_filter_range(Steps, [](Value *V) { return isa<LoadInst>(V); }));
    if (Loads.size() != 1 || !L->hasLoopInvariantOperands(Loads.front()))
        return std::nullopt;
    return placeOf(*cast<LoadInst>(Loads.front()));
}

bool LoopValue::isStoredTo() const {
    return any_of(L->blocks(), [&](const BasicBlock *Block) {
        return any_of(*Block, [&](const Instruction &I) {
            return isa<StoreInst>(I) && any_of(Steps, [&](const Instruction *Step) {
                       return getLoadStorePointerOperand(Step) == getLoadStorePointerOperand(&I);
                   });
        });
    });
}

bool LoopValue::isReadBefore(const Instruction &Later, FunctionAnalysisManager &Analyses) const {
    auto &Dominators = Analyses.getResult<DominatorTreeAnalysis>(*L->getHeader()->getParent());
    return all_of(L->blocks(), [&](const BasicBlock *Block) {
        return all_of(*Block, [&](const Instruction &I) {
            return !isRoot(I) || Dominators.dominates(&I, &Later);
        });
    });
}

// Another load of the same place, in the loop, reads the same.
bool LoopValue::isRoot(const Value &V) const {
    const auto *Load = dyn_cast<LoadInst>(&V), *Own = dyn_cast<LoadInst>(Root);
    return &V == Root ||
           (Load && Own && L->contains(Own) && L->contains(Load) && Load->isIdenticalTo(Own) &&
            Load->getAAMetadata() == Own->getAAMetadata());
}

Constant *LoopValue::fold(Value &V, Constant &Held) const {
    if (isRoot(V))
        return &Held;
    if (isa<FreezeInst>(V))
        return isRoot(*cast<FreezeInst>(V).getOperand(0)) ? &Held : nullptr;
    // A narrower value, of which the root is an extension.
    if (isa<ZExtInst, SExtInst>(Root) && cast<CastInst>(Root)->getOperand(0) == &V)
        return ConstantExpr::getTrunc(&Held, V.getType());
    const DataLayout &Layout = L->getHeader()->getModule()->getDataLayout();
    if (isa<ZExtInst, SExtInst, TruncInst>(V)) {
        auto &Cast = cast<CastInst>(V);
        Constant *Source = fold(*Cast.getOperand(0), Held);
        return Source ? ConstantFoldCastOperand(Cast.getOpcode(), Source, V.getType(), Layout)
                      : nullptr;
    }
    auto *Test = dyn_cast<ICmpInst>(&V);
    auto *Right = Test ? dyn_cast<Constant>(Test->getOperand(1)) : nullptr;
    Constant *Left = Right ? fold(*Test->getOperand(0), Held) : nullptr;
    if (!Left)
        return nullptr;
    return dyn_cast_or_null<ConstantInt>(
        ConstantFoldCompareInstOperands(Test->getPredicate(), Left, Right, Layout));
}

SmallVector<BasicBlock *> LoopValue::liveBlocks(Constant &Held) const {
    SetVector<BasicBlock *> Live;
    Live.insert(L->getHeader());
    for (size_t Next = 0; Next < Live.size(); Next++) {
        Instruction *End = Live[Next]->getTerminator();
        auto *Branch = dyn_cast<BranchInst>(End);
        SmallVector<BasicBlock *> Ways(successors(End));
        if (Branch && Branch->isConditional())
            if (Constant *Outcome = fold(*Branch->getCondition(), Held))
                Ways = {Branch->getSuccessor(Outcome->isNullValue())};
        for (BasicBlock *Way : Ways)
            if (L->contains(Way))
                Live.insert(Way);
    }
    return {Live.begin(), Live.end()};
}

static bool readsVirtualTable(const LoadInst &Load) {
    const auto *Table =
        dyn_cast<LoadInst>(Load.getPointerOperand()->stripInBoundsConstantOffsets());
    const MDNode *Tag = Table ? Table->getMetadata(LLVMContext::MD_tbaa) : nullptr;
    return Tag && Tag->isTBAAVtableAccess();
}

// Only types can tell accesses in two functions apart.
static bool bodyMayWrite(const Function &Callee, const MemoryLocation &Place,
                         TypeBasedAAResult &Types, AAQueryInfo &Query) {
    return any_of(instructions(Callee), [&](const Instruction &I) {
        if (!I.mayWriteToMemory() || isMarker(I))
            return false;
        const auto *Store = dyn_cast<StoreInst>(&I);
        if (!Store || !Store->isSimple())
            return true;
        return !isa<AllocaInst>(getUnderlyingObject(Store->getPointerOperand())) &&
               Types.alias(MemoryLocation::get(Store), Place, Query, nullptr) !=
                   AliasResult::NoAlias;
    });
}

bool LoopValue::isKept(Constant *Held, FunctionAnalysisManager &Analyses,
                       function_ref<bool(StoreInst &)> IsExcused) const {
    Function &F = *L->getHeader()->getParent();
    auto &Aliases = Analyses.getResult<AAManager>(F);
    auto &Types = Analyses.getResult<TypeBasedAA>(F);
    SimpleAAQueryInfo Query(Aliases);
    auto *Target = dyn_cast_or_null<Function>(Held);
    auto MayWrite = [&](Instruction &I, const MemoryLocation &Place) {
        if (auto *Call = dyn_cast<CallBase>(&I);
            Call && Target && isRoot(*Call->getCalledOperand()))
            return Target->isDeclaration() || Target->isInterposable() ||
                   bodyMayWrite(*Target, Place, Types, Query);
        return I.mayWriteToMemory() && isModSet(Aliases.getModRefInfo(&I, Place)) &&
               !(IsExcused && isa<StoreInst>(I) && IsExcused(cast<StoreInst>(I)));
    };
    SmallVector<BasicBlock *> Live =
        Held ? liveBlocks(*Held) : SmallVector<BasicBlock *>(L->blocks());
    for (Instruction *Step : Steps) {
        auto *Load = dyn_cast<LoadInst>(Step);
        if (!Load || readsVirtualTable(*Load))
            continue;
        MemoryLocation Place = placeOf(*Load);
        for (BasicBlock *Block : Live)
            if (any_of(*Block, [&](Instruction &I) { return MayWrite(I, Place); }))
                return false;
    }
    return true;
}

Value *LoopValue::readEarly(IRBuilder<> &InPreheader) const {
    DenseMap<Value *, Value *> Early = {{Root, Root}};
    for (Instruction *Step : Steps) {
        Instruction *Copy = InPreheader.Insert(Step->clone());
        Copy->dropUnknownNonDebugMetadata(LLVMContext::MD_tbaa);
        for (Use &Operand : Copy->operands())
            if (Value *Known = Early.lookup(Operand))
                Operand = Known;
        Early[Step] = Copy;
    }
    return InPreheader.CreateFreeze(Early[Root]);
}

} // namespace cobra
