// All that differs between LLVM 16, 19 and 22. No other source of the plugin asks for the version.
#ifndef COBRA_LLVM_PASS_IR_COMPAT_H
#define COBRA_LLVM_PASS_IR_COMPAT_H

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/xxhash.h"

#if LLVM_VERSION_MAJOR >= 19
#include "llvm/ADT/SmallVectorExtras.h"
#endif

#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
// LLVM 16 lacks what replaces `moveBefore(Instruction *)` and its like.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

namespace llvm {
class ConstantInt;
class DISubprogram;
class InstructionCost;
class LocationSize;
class ScalarEvolution;
class SCEVExpander;
class SSAUpdater;
} // namespace llvm

namespace cobra {

// Functions of later versions, under their own names.
#if LLVM_VERSION_MAJOR < 19
using llvm::createStringError;
using llvm::seq;

template <typename Integer>
auto seq(Integer Size) {
    return llvm::seq<Integer>(0, Size);
}

template <typename Range, typename... Order>
auto max_element(Range &&Items, Order... IsLess) {
    return std::max_element(llvm::adl_begin(Items), llvm::adl_end(Items), IsLess...);
}

template <typename Range, typename... Order>
auto min_element(Range &&Items, Order... IsLess) {
    return std::min_element(llvm::adl_begin(Items), llvm::adl_end(Items), IsLess...);
}

template <typename Range, typename Mapping>
auto map_to_vector(Range &&Items, Mapping Map) {
    return llvm::to_vector(llvm::map_range(Items, Map));
}

llvm::Error createStringError(const llvm::Twine &Message);
uint64_t xxh3_64bits(llvm::StringRef Text);
std::string getIRPGOFuncName(const llvm::Function &F);
void convertUsersOfConstantsToInstructions(llvm::ArrayRef<llvm::Constant *> Constants);
#endif

// Later versions copy a computed goto into any number of handlers, and do so cheaply.
constexpr bool LimitsComputedGotos = LLVM_VERSION_MAJOR < 22;

// What `collectOffset` fills.
#if LLVM_VERSION_MAJOR >= 22
using VariableOffsets = llvm::SmallMapVector<llvm::Value *, llvm::APInt, 4>;
#else
using VariableOffsets = llvm::MapVector<llvm::Value *, llvm::APInt>;
#endif

// Members of later versions.
void updateDebugValues(llvm::SSAUpdater &Updater, llvm::Instruction &Original);
void setNoSanitizeMetadata(llvm::Instruction *I);
void dropDebugRecords(llvm::Instruction &I);
void dropPoisonGeneratingAnnotations(llvm::Instruction &I);
void dropUBImplyingAttrsAndMetadata(llvm::Instruction &I);
void dropRetainedNodes(llvm::DISubprogram &Source);
bool hasNonNeg(const llvm::Instruction &Cast);
unsigned valueOf(llvm::InstructionCost Cost);
bool isScalable(llvm::LocationSize Size);
llvm::MDNode *likelyWeights(llvm::LLVMContext &Context);
llvm::MDNode *unlikelyWeights(llvm::LLVMContext &Context);

llvm::Attribute noCapture(llvm::LLVMContext &Context);

// With the values of a switch's cases, each before its target.
llvm::SmallVector<const llvm::Value *> operandsOf(const llvm::Instruction &I);

// Scales the counts to fit. `Most` is the greatest of them.
void setBranchCounts(llvm::Instruction &I, llvm::ArrayRef<uint64_t> Counts, uint64_t Most);

bool hasSizeProfile(const llvm::Instruction &I);

// Whether `V` adds a constant to `Rest`, perhaps by an `or`. If not, the outputs may have changed.
bool matchConstantSum(llvm::Value *V, llvm::Value *&Rest, llvm::ConstantInt *&Added);

llvm::SCEVExpander makeExpander(llvm::ScalarEvolution &Evolution, const char *Name,
                                bool PreserveLCSSA = true);

// For a function that is seldom called, and saves its caller's registers.
llvm::CallingConv::ID preservingConvention(const llvm::Type &Result);

// Of -fsanitize=function. LLVM 16 puts it after the entry.
inline bool hasSignatureBeforeEntry(const llvm::Function &F) {
    return LLVM_VERSION_MAJOR > 16 && F.hasMetadata(llvm::LLVMContext::MD_func_sanitize);
}

llvm::StringMap<bool> hostCpuFeatures();

struct CallCount {
    uint64_t Caller, Callee, Count;
    uint64_t Offset; // in the caller
};

// The indexes of functions, with those that call each other close together.
std::vector<uint64_t> orderByCalls(const std::vector<uint64_t> &Sizes,
                                   const std::vector<uint64_t> &Heat,
                                   llvm::ArrayRef<CallCount> Calls);

} // namespace cobra

#endif
