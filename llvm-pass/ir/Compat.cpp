#include "llvm-pass/ir/Compat.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Support/InstructionCost.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/Transforms/Instrumentation/PGOInstrumentation.h"
#include "llvm/Transforms/Utils/CodeLayout.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

#include <xxhash.h>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace cobra {

void setNoSanitizeMetadata(Instruction *I) {
    I->setMetadata(LLVMContext::MD_nosanitize, MDNode::get(I->getContext(), {}));
}

constexpr uint32_t LikelyWeight = (1 << 20) - 1; // LLVM's own

MDNode *likelyWeights(LLVMContext &Context) {
    return MDBuilder(Context).createBranchWeights(LikelyWeight, 1);
}

MDNode *unlikelyWeights(LLVMContext &Context) {
    return MDBuilder(Context).createBranchWeights(1, LikelyWeight);
}

#if LLVM_VERSION_MAJOR >= 22

void setBranchCounts(Instruction &I, ArrayRef<uint64_t> Counts, uint64_t Most) {
    setProfMetadata(&I, Counts, Most);
}

SCEVExpander makeExpander(ScalarEvolution &Evolution, const char *Name, bool PreserveLCSSA) {
    return SCEVExpander(Evolution, Name, PreserveLCSSA);
}

Attribute noCapture(LLVMContext &Context) {
    return Attribute::getWithCaptureInfo(Context, CaptureInfo::none());
}

SmallVector<const Value *> operandsOf(const Instruction &I) {
    const auto *Switch = dyn_cast<SwitchInst>(&I);
    if (!Switch)
        return SmallVector<const Value *>(I.operand_values());
    SmallVector<const Value *> Operands = {Switch->getCondition(), Switch->getDefaultDest()};
    for (auto Case : Switch->cases())
        Operands.append({Case.getCaseValue(), Case.getCaseSuccessor()});
    return Operands;
}

#else

void setBranchCounts(Instruction &I, ArrayRef<uint64_t> Counts, uint64_t Most) {
    setProfMetadata(I.getModule(), &I, Counts, Most);
}

SCEVExpander makeExpander(ScalarEvolution &Evolution, const char *Name, bool PreserveLCSSA) {
    return SCEVExpander(Evolution, Evolution.getDataLayout(), Name, PreserveLCSSA);
}

Attribute noCapture(LLVMContext &Context) {
    return Attribute::get(Context, Attribute::NoCapture);
}

SmallVector<const Value *> operandsOf(const Instruction &I) {
    return SmallVector<const Value *>(I.operand_values());
}

#endif

unsigned valueOf(InstructionCost Cost) {
#if LLVM_VERSION_MAJOR >= 22
    return Cost.isValid() ? Cost.getValue() : UINT16_MAX;
#else
    return Cost.getValue().value_or(UINT16_MAX);
#endif
}

#if LLVM_VERSION_MAJOR >= 19

void dropDebugRecords(Instruction &I) {
    I.dropDbgRecords();
}

void updateDebugValues(SSAUpdater &Updater, Instruction &Original) {
    Updater.UpdateDebugValues(&Original);
}

void dropPoisonGeneratingAnnotations(Instruction &I) {
    I.dropPoisonGeneratingAnnotations();
}

void dropUBImplyingAttrsAndMetadata(Instruction &I) {
    I.dropUBImplyingAttrsAndMetadata();
}

void dropRetainedNodes(DISubprogram &Source) {
    Source.replaceRetainedNodes(DINodeArray());
}

bool hasNonNeg(const Instruction &Cast) {
    return Cast.hasNonNeg();
}

bool isScalable(LocationSize Size) {
    return Size.isScalable();
}

bool hasSizeProfile(const Instruction &I) {
    uint64_t Total;
    return !getValueProfDataFromInst(I, IPVK_MemOPSize, 1, Total).empty();
}

bool matchConstantSum(Value *V, Value *&Rest, ConstantInt *&Added) {
    return match(V, m_AddLike(m_Value(Rest), m_ConstantInt(Added)));
}

CallingConv::ID preservingConvention(const Type &) {
    return CallingConv::PreserveMost;
}

StringMap<bool> hostCpuFeatures() {
    return sys::getHostCPUFeatures();
}

std::vector<uint64_t> orderByCalls(const std::vector<uint64_t> &Sizes,
                                   const std::vector<uint64_t> &Heat, ArrayRef<CallCount> Calls) {
    std::vector<codelayout::EdgeCount> Edges;
    std::vector<uint64_t> Offsets;
    for (const CallCount &Call : Calls) {
        Edges.push_back({Call.Caller, Call.Callee, Call.Count});
        Offsets.push_back(Call.Offset);
    }
    return codelayout::computeCacheDirectedLayout(Sizes, Heat, Edges, Offsets);
}

#else

Error createStringError(const Twine &Message) {
    return createStringError(inconvertibleErrorCode(), Message);
}

uint64_t xxh3_64bits(StringRef Text) {
    return XXH3_64bits(Text.data(), Text.size());
}

std::string getIRPGOFuncName(const Function &F) {
    return getPGOFuncName(F);
}

void convertUsersOfConstantsToInstructions(ArrayRef<Constant *> Constants) {
    for (Constant *Used : Constants) {
        for (User *Next : SetVector<User *>(Used->user_begin(), Used->user_end())) {
            auto *Expression = dyn_cast<ConstantExpr>(Next);
            if (!Expression)
                continue;
            convertUsersOfConstantsToInstructions(Expression);
            DenseMap<Instruction *, Instruction *> Copies; // a phi's ways from one block must agree
            for (Use &Operand : make_early_inc_range(Expression->uses())) {
                auto *Before = dyn_cast<Instruction>(Operand.getUser());
                if (!Before)
                    continue;
                if (auto *Phi = dyn_cast<PHINode>(Before))
                    Before = Phi->getIncomingBlock(Operand)->getTerminator();
                Instruction *&Copy = Copies[Before];
                if (!Copy)
                    Copy = Expression->getAsInstruction(Before);
                Operand.set(Copy);
            }
        }
    }
    for (Constant *Used : Constants)
        if (isa<GlobalValue>(Used))
            Used->removeDeadConstantUsers();
}

// Debug information is still instructions of its own.
void dropDebugRecords(Instruction &) {}

void updateDebugValues(SSAUpdater &, Instruction &Original) {
    SmallVector<DbgValueInst *> Users;
    findDbgValues(Users, &Original);
    for (DbgValueInst *User : Users)
        if (User->getParent() != Original.getParent())
            User->setKillLocation();
}

void dropPoisonGeneratingAnnotations(Instruction &I) {
    I.dropPoisonGeneratingFlagsAndMetadata();
}

void dropUBImplyingAttrsAndMetadata(Instruction &I) {
    I.dropUndefImplyingAttrsAndUnknownMetadata();
}

void dropRetainedNodes(DISubprogram &Source) {
    constexpr unsigned RetainedNodesOperand = 7;
    Source.replaceOperandWith(RetainedNodesOperand, nullptr);
}

bool hasNonNeg(const Instruction &) {
    return false;
}

// Such a size is only unknown.
bool isScalable(LocationSize Size) {
    return !Size.hasValue();
}

bool hasSizeProfile(const Instruction &I) {
    InstrProfValueData First;
    uint32_t Count;
    uint64_t Total;
    return getValueProfDataFromInst(I, IPVK_MemOPSize, 1, &First, Count, Total) && Count;
}

// No flag tells that an `or` was an addition.
bool matchConstantSum(Value *V, Value *&Rest, ConstantInt *&Added) {
    auto *I = dyn_cast<Instruction>(V);
    return match(V, m_Add(m_Value(Rest), m_ConstantInt(Added))) ||
           (I && match(I, m_Or(m_Value(Rest), m_ConstantInt(Added))) &&
            haveNoCommonBitsSet(Rest, Added, I->getModule()->getDataLayout()));
}

// On x86-64, preserve_most restores the register that holds the result too.
CallingConv::ID preservingConvention(const Type &Result) {
    return Result.isVoidTy() ? CallingConv::PreserveMost : CallingConv::Cold;
}

StringMap<bool> hostCpuFeatures() {
    StringMap<bool> Features;
    sys::getHostCPUFeatures(Features);
    return Features;
}

// There is only the algorithm for blocks. It keeps the first node first.
std::vector<uint64_t> orderByCalls(const std::vector<uint64_t> &Sizes,
                                   const std::vector<uint64_t> &Heat, ArrayRef<CallCount> Calls) {
    std::vector<uint64_t> AllSizes = {1}, AllHeat = {0}; // so an empty node comes first
    append_range(AllSizes, Sizes);
    append_range(AllHeat, Heat);
    std::map<EdgeT, uint64_t> Edges;
    for (const CallCount &Call : Calls)
        Edges[{Call.Caller + 1, Call.Callee + 1}] += Call.Count;
    std::vector<uint64_t> Order;
    for (uint64_t Node : applyExtTspLayout(AllSizes, AllHeat, {Edges.begin(), Edges.end()}))
        if (Node)
            Order.push_back(Node - 1);
    return Order;
}

#endif

} // namespace cobra
