// How many iterations a loop has left, if its header compares a counter with a fixed bound. Such a
// loop can be cut into stretches by moving the bound, which costs its iterations nothing.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PHASES_TRIPCOUNT_H
#define COBRA_LLVM_PASS_TRANSFORMS_PHASES_TRIPCOUNT_H

#include "llvm-pass/ir/LoopValue.h"

namespace cobra {

struct TripCount {
    // The header of such a loop has no effect, so it may run twice for one iteration.
    static std::optional<TripCount> of(const llvm::Loop &L,
                                       llvm::FunctionAnalysisManager &Analyses);

    // At most `Most` iterations that surely pass the header's test, starting with the counter at
    // `Now`. It is zero only if the first fails.
    llvm::Value *surelyLeft(llvm::IRBuilder<> &Builder, llvm::Value *Now, llvm::Value *Limit,
                            llvm::Value *Most) const;

    llvm::PHINode *Counter;
    int64_t Step;
    llvm::CmpInst::Predicate GoesOn; // of the counter and the bound
    bool IsSignExtended;             // if the test widens the counter
    LoopValue Bound;
};

} // namespace cobra

#endif
