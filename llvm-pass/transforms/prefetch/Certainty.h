// What a loop is sure to do in its later iterations. The safety of every look-ahead load rests on
// this file, and nothing in it depends on the profile.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_CERTAINTY_H
#define COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_CERTAINTY_H

#include "llvm-pass/transforms/prefetch/LoopAnalyses.h"

namespace cobra {

struct Condition {
    llvm::Value *Tested;
    bool Outcome;
};
using Conditions = llvm::SmallVector<Condition, 2>;

// It cannot change what is mapped, nor let another thread do so.
bool isQuiet(const llvm::Instruction &I);

// How often the loop will go back to its header, if each of those iterations is sure to come, and
// nothing in them can map, free or publish memory. Otherwise null.
const llvm::SCEV *certainRepeats(const llvm::Loop &L, const LoopAnalyses &Around);

// The test at the end of each iteration: the loop goes on until `Counter` reaches `Limit`.
struct EndTest {
    llvm::Value *Counter, *Limit;
    const llvm::SCEV *Start; // of the counter, when it is first tested
    int64_t Step;
    llvm::CmpInst::Predicate GoesOn;
};

// Nothing if data may end the loop sooner, as a sentinel does. A call that throws or exits may.
std::optional<EndTest> endTestOf(const llvm::Loop &L, const LoopAnalyses &Around);

// For a loop with certain repeats: an iteration in which all of these hold runs `Block`, in the
// first iteration of any inner loop around it. The outermost comes first.
std::optional<Conditions> conditionsToRun(const llvm::BasicBlock *Block, const llvm::Loop &L,
                                          const LoopAnalyses &Around);

// Whether any iteration may write what `Load` reads in any other.
bool mayOverwrite(const llvm::Loop &L, const llvm::LoadInst &Load, const LoopAnalyses &Around);

// Whether the page that `Load` read is still there just after `Later`, which it dominates.
bool staysMapped(const llvm::LoadInst &Load, const llvm::Instruction &Later);

} // namespace cobra

#endif
