// Decides where one function's paths are cut and counted. It changes no code.
#ifndef COBRA_LLVM_PASS_INSTRUMENT_PROBES_PATHPLAN_H
#define COBRA_LLVM_PASS_INSTRUMENT_PROBES_PATHPLAN_H

#include "llvm-pass/shape/Shape.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"

namespace cobra {

class PathPlan {
public:
    PathPlan(const Shape &Form, const llvm::BlockFrequencyInfo &Frequencies);

    const Shape &Form;
    llvm::SmallVector<bool> Cut; // by edge
    uint64_t PathCount;
    std::vector<cobra_probe> EdgeProbes, ExitProbes;
    // By node: where a probe goes that belongs after all of the block's work.
    std::vector<llvm::Instruction *> Ends;
    bool HasEntryCounter;
    llvm::SmallVector<bool> IsReentered; // by node: it starts with a setjmp or a suspension

    // For a kind of paths that places the probes anew. `Bias` is added to every path's counter.
    cobra_placement_input placement() const;
    cobra_graph Graph;
    Owned<cobra_numbering> Numbering = {nullptr, cobra_numbering_free};
    uint64_t Bias = 0;

private:
    void chooseCuts();
    void findSettled();
    void findEnds();
    void placeProbes(const llvm::BlockFrequencyInfo &Frequencies);
    bool mayLoseEntry() const;

    llvm::SmallVector<bool> Settled; // by node, as cobra_placement_input defines it
    std::vector<uint64_t> Weights;   // by edge
};

} // namespace cobra

#endif
