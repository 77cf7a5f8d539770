// Where the way into a block predicts a later branch, gives that way its own copy of the blocks up
// to the branch. LLVM then folds the branch, or lays it out for the side that it takes there, and
// drops from the copy whatever only the other side needed.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PATHS_CORRELATION_H
#define COBRA_LLVM_PASS_TRANSFORMS_PATHS_CORRELATION_H

#include "llvm-pass/feedback/Evidence.h"
#include "llvm-pass/transforms/CostModel.h"

namespace cobra {

void duplicateCorrelatedPaths(Evidence &Given, CostModel &Model);

} // namespace cobra

#endif
