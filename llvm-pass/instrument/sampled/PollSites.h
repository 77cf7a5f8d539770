// Chooses the back edges on which -fcobra-sampled polls. Any choice gives unbiased counts; a poll
// costs time, and a long run without one makes the estimates coarse.
#ifndef COBRA_LLVM_PASS_INSTRUMENT_SAMPLED_POLLSITES_H
#define COBRA_LLVM_PASS_INSTRUMENT_SAMPLED_POLLSITES_H

#include "llvm-pass/instrument/sampled/TwinBodies.h"

namespace cobra {

// A quick loop gains a second back edge, which few of its iterations take.
llvm::SmallVector<LoopEdge> preparePolledEdges(llvm::Function &F);

} // namespace cobra

#endif
