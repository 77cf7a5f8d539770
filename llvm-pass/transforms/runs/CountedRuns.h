// The runs of consecutive paths that -fcobra-paths=k:N counted in one function.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_RUNS_COUNTEDRUNS_H
#define COBRA_LLVM_PASS_TRANSFORMS_RUNS_COUNTEDRUNS_H

#include "llvm-pass/feedback/Evidence.h"
#include "llvm-pass/ir/Cloning.h"

namespace cobra {

class CountedRuns {
public:
    using Run = std::vector<uint32_t>; // the ids of paths

    // Other kinds of profile have no runs.
    explicit CountedRuns(const Evidence &Given);

    // Of two paths or more.
    const std::map<Run, double> &all() const { return Counts; }
    size_t longest() const { return Longest; }

    // The runs that are one path longer than `Before`: that path, and their count.
    llvm::SmallVector<std::pair<uint32_t, double>> after(const Run &Before) const;

    // Through the blocks that were counted. A path into an exit has no step for that block.
    llvm::ArrayRef<Way> stepsOf(uint32_t Id) const { return Steps.at(Id); }

private:
    std::map<Run, double> Counts;
    std::map<uint32_t, std::vector<Way>> Steps;
    size_t Longest = 0;
};

// A copy of a block has its successors in the same order, so counted steps can still be taken after
// other transforms have made copies. Returns the steps as they are now, or none if one is gone.
std::vector<Way> retrace(llvm::ArrayRef<Way> Counted);

// Gives `Entry` a copy of its target, and returns that.
llvm::BasicBlock *copyTarget(Way Entry);

} // namespace cobra

#endif
