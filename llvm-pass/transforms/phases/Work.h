// How many instructions a file's functions and loops executed in one stretch of training.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PHASES_WORK_H
#define COBRA_LLVM_PASS_TRANSFORMS_PHASES_WORK_H

#include "llvm-pass/feedback/Counts.h"
#include "llvm-pass/feedback/Training.h"

#include "llvm/Analysis/LoopInfo.h"

namespace cobra {

class Work {
public:
    void add(const Shape &Form, const Counts &Known);

    double runs(const llvm::BasicBlock &Block) const { return Runs.lookup(&Block); }
    double entries(const llvm::Loop &L) const;

    // With what the functions that were added did for these blocks' calls.
    double in(llvm::ArrayRef<llvm::BasicBlock *> Blocks) const;

private:
    double in(const llvm::BasicBlock &Block) const;
    double perCall(const llvm::Function &F) const;

    using Edge = std::pair<const llvm::BasicBlock *, const llvm::BasicBlock *>;
    llvm::DenseMap<const llvm::BasicBlock *, double> Runs;
    llvm::DenseMap<Edge, double> Passes;
    mutable llvm::DenseMap<const llvm::Function *, double> PerCall;
};

} // namespace cobra

#endif
