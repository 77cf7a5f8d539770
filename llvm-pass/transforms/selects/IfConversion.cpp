#include "llvm-pass/transforms/selects/IfConversion.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/transforms/Remarks.h"
#include "llvm-pass/transforms/selects/Dependence.h"
#include "llvm-pass/transforms/selects/Hammock.h"
#include "llvm-pass/transforms/selects/Predictability.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace cobra {
namespace {

// Costs are in instructions' worth of time, at 3 a cycle.
constexpr double MispredictionCost = 3 * MispredictionCycles, DivisionCost = 30, ByConstantCost = 5,
                 AccessCost = 3;
constexpr unsigned SlotBytes = 16;

class Converter {
public:
    explicit Converter(Function &F) : F(F) {}

    void convert(const Hammock &Fork);

private:
    Value *slot();
    Value *choose(IRBuilder<> &Builder, int Side, Value *Chosen, Value *Otherwise) const;
    void hoist(Instruction &I, int Side);

    Function &F;
    Value *Slot = nullptr;
    BranchInst *Branch = nullptr;
};

} // namespace

static bool fitsSlot(Instruction &Access) {
    TypeSize Size = Access.getModule()->getDataLayout().getTypeStoreSize(getLoadStoreType(&Access));
    return !Access.isAtomic() && !Access.isVolatile() && getLoadStoreAddressSpace(&Access) == 0 &&
           !Size.isScalable() && Size <= SlotBytes && getLoadStoreAlignment(&Access) <= SlotBytes;
}

// Nothing if it cannot be made harmless. Floating-point work could raise a flag that was clear.
static std::optional<double> costOf(Instruction &I) {
    if (I.isDebugOrPseudoInst() || I.isTerminator())
        return 0;
    if (isa<LoadInst, StoreInst>(I))
        return fitsSlot(I) ? std::optional(AccessCost) : std::nullopt;
    if (I.isIntDivRem() && !I.getType()->isVectorTy())
        return isa<Constant>(I.getOperand(1)) ? ByConstantCost : DivisionCost;
    if (!isSafeToSpeculativelyExecute(&I) || I.mayReadOrWriteMemory() || mayRaiseFpException(I))
        return std::nullopt;
    return isa<CastInst, FreezeInst>(I) ? 0 : 1;
}

// What a run of the branch would cost more.
static std::optional<double> costOf(const Hammock &Fork) {
    uint64_t Weights[2] = {1, 1};
    extractBranchWeights(*Fork.Branch, Weights[0], Weights[1]);
    double Cost = 0, All = double(Weights[0] + Weights[1] + 1);
    for (int Side : {0, 1}) {
        if (!Fork.Arms[Side])
            continue;
        for (Instruction &I : *Fork.Arms[Side]) {
            std::optional<double> Own = costOf(I);
            if (!Own)
                return std::nullopt;
            Cost += *Own * double(Weights[!Side]) / All + isa<LoadInst, StoreInst>(I);
        }
    }
    for (PHINode &Phi : Fork.Join->phis())
        Cost += Phi.getIncomingValueForBlock(Fork.source(0)) !=
                Phi.getIncomingValueForBlock(Fork.source(1));
    return Cost;
}

// Its address passes through assembly, or LLVM would turn each access back into a branch.
Value *Converter::slot() {
    if (Slot)
        return Slot;
    IRBuilder<> Builder(&afterVariables(F.getEntryBlock()));
    AllocaInst *Bytes = Builder.CreateAlloca(ArrayType::get(Builder.getInt8Ty(), SlotBytes));
    Bytes->setAlignment(Align(SlotBytes));
    auto *Signature = FunctionType::get(Bytes->getType(), {Bytes->getType()}, false);
    CallInst *Hide = Builder.CreateCall(InlineAsm::get(Signature, "", "=r,0", false), Bytes);
    Hide->setDoesNotThrow();
    Hide->setDoesNotAccessMemory();
    return Slot = Hide;
}

Value *Converter::choose(IRBuilder<> &Builder, int Side, Value *Chosen, Value *Otherwise) const {
    return Builder.CreateSelect(Branch->getCondition(), Side ? Otherwise : Chosen,
                                Side ? Chosen : Otherwise, "", Branch);
}

void Converter::hoist(Instruction &I, int Side) {
    I.moveBefore(Branch);
    dropDebugRecords(I);
    IRBuilder<> Builder(&I);
    if (isa<LoadInst, StoreInst>(I)) {
        Use &Address = I.getOperandUse(isa<StoreInst>(I));
        Address = choose(Builder, Side, Address, slot());
        I.dropUnknownNonDebugMetadata();
    } else if (!isSafeToSpeculativelyExecute(&I)) {
        I.setOperand(1, choose(Builder, Side, I.getOperand(1), ConstantInt::get(I.getType(), 1)));
    }
    dropUBImplyingAttrsAndMetadata(I);
}

void Converter::convert(const Hammock &Fork) {
    Branch = Fork.Branch;
    BasicBlock *Head = Branch->getParent();
    for (int Side : {0, 1})
        if (Fork.Arms[Side])
            for (Instruction &I : make_early_inc_range(drop_end(*Fork.Arms[Side])))
                if (!I.isDebugOrPseudoInst())
                    hoist(I, Side);
    IRBuilder<> Builder(Branch);
    for (PHINode &Phi : Fork.Join->phis()) {
        Value *Then = Phi.getIncomingValueForBlock(Fork.source(0));
        Value *Else = Phi.getIncomingValueForBlock(Fork.source(1));
        Value *Merged = Then == Else ? Then : choose(Builder, 0, Then, Else);
        if (Fork.Arms[0] && Fork.Arms[1])
            Phi.addIncoming(Merged, Head);
        else
            Phi.setIncomingValueForBlock(Head, Merged);
    }
    Builder.CreateBr(Fork.Join);
    Branch->eraseFromParent();
    for (BasicBlock *Arm : Fork.Arms)
        if (Arm)
            DeleteDeadBlock(Arm);
}

// Empty if it should be converted.
static StringRef objection(const std::optional<Hammock> &Fork) {
    if (!Fork)
        return "its arms do not meet again at once";
    std::optional<double> Cost = costOf(*Fork);
    if (!Cost)
        return "an arm cannot run when it is not chosen";
    if (isEager())
        return "";
    double Rate = mispredictionRate(*Fork->Branch);
    if (*Cost > MispredictionCost * Rate)
        return "running both arms would cost more";
    if (selectsWouldSlowLoop(*Fork, Rate))
        return "every trip of the loop would wait for the slower arm";
    if (waitsForMemory(*Fork->Branch) && any_of(Fork->Join->phis(), [&](PHINode &Phi) {
            return steersLoadFor(Phi, *Fork->Branch->getCondition());
        }))
        return "guessing lets the next cache miss start early";
    return "";
}

bool convertUnpredictableBranches(Function &F) {
    // It would take the value that is loaded from the slot for a fault.
    if (F.hasFnAttribute(Attribute::SanitizeMemory))
        return false;
    Converter Rewriter(F);
    bool Changed = false;
    // Inner ones come first, and may leave an outer one with simple arms.
    for (WeakVH &Next : SmallVector<WeakVH>(post_order(&F))) {
        auto *Block = cast_or_null<BasicBlock>(Next);
        auto *Branch = Block ? dyn_cast<BranchInst>(Block->getTerminator()) : nullptr;
        if (!Branch || Branch->isUnconditional() || (!isEager() && !mispredictionRate(*Branch)))
            continue;
        std::optional<Hammock> Fork = hammockAt(*Branch);
        std::string Fact = "a branch that is mispredicted in about " +
                           std::to_string(int(100 * mispredictionRate(*Branch))) + "% of its runs";
        if (StringRef WhyNot = objection(Fork); !WhyNot.empty()) {
            reportMissed(Transform::Selects, *Branch, "kept " + Fact + ": " + WhyNot);
            continue;
        }
        reportDone(Transform::Selects, *Branch, "made selects of " + Fact);
        Rewriter.convert(*Fork);
        MergeBlockIntoPredecessor(Fork->Join);
        Changed = true;
    }
    return Changed;
}

} // namespace cobra
