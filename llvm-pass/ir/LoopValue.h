// A value that a loop uses, and that can be had before the loop: it is made there, or it is read
// from memory that the loop does not write. The proof is by induction, so it covers only the blocks
// that run while the value holds. That sees past the indirect call which a promoted call keeps.
#ifndef COBRA_LLVM_PASS_IR_LOOPVALUE_H
#define COBRA_LLVM_PASS_IR_LOOPVALUE_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/IR/IRBuilder.h"

namespace cobra {

class LoopValue {
public:
    // Nothing if `Used` is computed in the loop, or if reading it early might fault.
    static std::optional<LoopValue> of(llvm::Value &Used, const llvm::Loop &L,
                                       llvm::FunctionAnalysisManager &Analyses);

    // Whether `Used` is made before the loop, or read in every iteration from a place that is.
    static bool isFixedPlace(llvm::Value &Used, const llvm::Loop &L,
                             llvm::FunctionAnalysisManager &Analyses);

    // Where it is read from, if that takes one load, whose address is made before the loop.
    std::optional<llvm::MemoryLocation> onlyField() const;

    // Whether the loop stores to a place that it is read from, so that it is likely to change.
    bool isStoredTo() const;

    // Whether each iteration has read the value for the last time when it comes to `Later`.
    bool isReadBefore(const llvm::Instruction &Later,
                      llvm::FunctionAnalysisManager &Analyses) const;

    // The loop's blocks that can run while the value is `Held`.
    llvm::SmallVector<llvm::BasicBlock *> liveBlocks(llvm::Constant &Held) const;

    // Whether a loop that begins with `Held` keeps it; if that is null, whether every loop does.
    // The caller answers for the stores that it excuses.
    bool isKept(llvm::Constant *Held, llvm::FunctionAnalysisManager &Analyses,
                llvm::function_ref<bool(llvm::StoreInst &)> IsExcused = nullptr) const;

    // What `V` is while the value is `Held`; null if that does not settle it.
    llvm::Constant *fold(llvm::Value &V, llvm::Constant &Held) const;

    // The value as the first iteration will see it. It is never poison.
    llvm::Value *readEarly(llvm::IRBuilder<> &InPreheader) const;

private:
    LoopValue(llvm::Value &Root, const llvm::Loop &L) : Root(&Root), L(&L) {}
    bool collect(llvm::Value &V, llvm::function_ref<bool(llvm::Instruction &)> IsSafe);
    bool isRoot(const llvm::Value &V) const;

    llvm::Value *Root;
    const llvm::Loop *L;                          // readEarly needs it no more
    llvm::SmallVector<llvm::Instruction *> Steps; // that make it in the loop; operands come first
};

} // namespace cobra

#endif
