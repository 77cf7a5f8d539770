// A function's counted paths, kept true while its blocks are copied. So every copy of a branch gets
// the weights of just the paths that reach it, which no edge profile can give.
#ifndef COBRA_LLVM_PASS_FEEDBACK_PATHFLOW_H
#define COBRA_LLVM_PASS_FEEDBACK_PATHFLOW_H

#include "llvm-pass/ir/CApi.h"
#include "llvm-pass/ir/Cloning.h"

namespace cobra {

struct Evidence;

struct CountedPath {
    double Runs;
    std::vector<Way> Steps; // at an exit, the last index names no successor
};

class PathFlow {
public:
    // The function must still have the shape that was counted.
    explicit PathFlow(const Evidence &Given);

    llvm::ArrayRef<CountedPath> paths() const { return Paths; }
    double runs(Way Edge) const { return Runs.lookup(Edge); }

    // Paths end at such an edge, so nothing is known of what follows it.
    bool isCut(Way Edge) const { return Cuts.contains(Edge); }

    // As cloneForEdge does. `Entry` must not be cut, and cut edges lead back to the originals.
    void split(Way Entry, llvm::ArrayRef<llvm::BasicBlock *> Region);

private:
    void addPaths(const Evidence &Given, const cobra_record &Record);
    void countWays();
    void shareWeights(llvm::BasicBlock &Original, llvm::BasicBlock &Copy) const;

    std::vector<CountedPath> Paths;
    llvm::DenseSet<Way> Cuts;
    llvm::DenseMap<Way, double> Runs;
};

} // namespace cobra

#endif
