// Carries out forecasts: writes the code that computes a later iteration's values.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_LOOKAHEAD_H
#define COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_LOOKAHEAD_H

#include "llvm-pass/transforms/prefetch/LookAheadSlice.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace cobra {

class LookAhead {
public:
    // Writes what `Addresses` need before the loop. It adds no block, and is the last to use the
    // analyses.
    LookAhead(LookAheadSlice &Seen, llvm::ArrayRef<llvm::Value *> Addresses,
              llvm::ScalarEvolution &Evolution);

    // The address `Distance` iterations on. All calls must build at one place, past its `After`.
    llvm::Value *address(llvm::Value *Address, unsigned Distance, llvm::IRBuilder<> &Builder);

private:
    llvm::Value *valueOf(llvm::Value *V, unsigned Distance, llvm::IRBuilder<> &Builder);
    llvm::Value *countDownToLimit(llvm::SCEVExpander &Expander, llvm::ScalarEvolution &Evolution);
    llvm::Value *advance(llvm::Value *Counter, unsigned Distance, llvm::IRBuilder<> &Builder);

    LookAheadSlice &Seen;
    llvm::Value *RepeatsLeft = nullptr;
    llvm::DenseMap<llvm::Value *, llvm::Value *> Steps;
    llvm::DenseMap<std::pair<llvm::Value *, unsigned>, llvm::Value *> Written;
};

} // namespace cobra

#endif
