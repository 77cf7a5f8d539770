// Where one handler of an interpreter is mostly followed by one other, it tests for that opcode and
// goes straight on. Any other opcode still takes the shared jump.
#ifndef COBRA_LLVM_PASS_OPTIMISE_RUNS_PAIRS_H
#define COBRA_LLVM_PASS_OPTIMISE_RUNS_PAIRS_H

#include "llvm-pass/optimise/runs/CountedRuns.h"

namespace cobra {

struct HandlerPair {
    std::vector<Way> Steps; // from the edge that leaves the first handler, to that into the second
    double Runs, Share;     // in training; and their share of all that take the first edge
    double ShareOfSecond;   // of all jumps to the second handler
};

// The most frequent first. The function must still have the shape that was counted.
std::vector<HandlerPair> findPairs(const llvm::Function &F, const CountedRuns &Runs);

void joinPairs(llvm::ArrayRef<HandlerPair> Pairs);

} // namespace cobra

#endif
