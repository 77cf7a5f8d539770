// Unrolls a loop along a pattern of paths that it repeats. The header leads into a straight line of
// copies, one round of the pattern long. An iteration that strays ends in the old body and goes
// back to the header, so the loop keeps one entry, and falls into step again by itself.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_RUNS_PATTERNS_H
#define COBRA_LLVM_PASS_TRANSFORMS_RUNS_PATTERNS_H

#include "llvm-pass/feedback/Evidence.h"
#include "llvm-pass/transforms/CostModel.h"

namespace cobra {

void unrollAlongPatterns(const Evidence &Given, CostModel &Model);

} // namespace cobra

#endif
