// Two ways to stop prefetching, as the program runs, when the addresses lie close together. So code
// that was trained on a large table costs next to nothing on one that fits the cache.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_THROTTLE_H
#define COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_THROTTLE_H

#include "llvm-pass/transforms/prefetch/LoopAnalyses.h"
#include "llvm-pass/transforms/prefetch/Variables.h"

#include "llvm/Analysis/LoopInfo.h"

namespace cobra {

// A branch around the prefetches, which opens and shuts as the addresses change. `Prefetch` writes
// the code behind it, and returns the address to judge by. It splits the block.
void insertThrottle(llvm::Instruction &Before,
                    llvm::function_ref<llvm::Value *(llvm::IRBuilder<> &)> Prefetch,
                    Variables &State);

// A copy of a loop as it was, which takes over if the first addresses lie close together. If not,
// one with the prefetches does. Unlike a throttle they cost nothing from then on, but the choice is
// made only once each time that the loop is entered.
class PlainCopy {
public:
    static bool canBeMadeOf(const llvm::Loop &L, const llvm::LoopInfo &Loops);

    // The loop must not have its prefetches yet.
    PlainCopy(llvm::Loop &L, const LoopAnalyses &Around);

    // The loop must have them now, and still the same blocks. Splits the block.
    void judgeBy(llvm::Value *Address, llvm::Instruction &Before, Variables &State) const;

private:
    llvm::BasicBlock *clone(const char *Suffix) const;
    void addTurn(llvm::AllocaInst *Verdict) const;

    llvm::Loop &L;
    const LoopAnalyses &Around;
    llvm::BasicBlock *Start; // runs before the loop
    llvm::BasicBlock *Plain; // the preheader of the copy
};

} // namespace cobra

#endif
