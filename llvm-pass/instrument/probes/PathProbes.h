#ifndef COBRA_LLVM_PASS_INSTRUMENT_PROBES_PATHPROBES_H
#define COBRA_LLVM_PASS_INSTRUMENT_PROBES_PATHPROBES_H

#include "llvm-pass/instrument/probes/PathPlan.h"

namespace cobra {

// A place at which paths are counted.
struct PathEnd {
    llvm::CallInst
        *Count;          // it adds 1, or on an edge that can hold no block, whether that was taken
    uint32_t Edge, Node; // COBRA_NO_INDEX and an exit, or an edge and its source
    bool IsLast;         // the call ends, or its registers can no longer be trusted
};

struct PathCounts {
    llvm::CallInst *Entry = nullptr;
    std::vector<PathEnd> Ends;
};

// Carries out the plan with placeholders. The entry counter, if any, comes before the paths'.
PathCounts insertPathProbes(const PathPlan &Plan, uint64_t FirstCounter);

// Puts a new block on one edge.
llvm::BasicBlock *splitEdge(llvm::Instruction &Terminator, unsigned Index);

} // namespace cobra

#endif
