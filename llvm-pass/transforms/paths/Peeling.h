// Peels the first iteration off a search loop that mostly ends in it. The paths into a loop are
// counted apart from those around it, so both the copy and the rest get their true weights.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PATHS_PEELING_H
#define COBRA_LLVM_PASS_TRANSFORMS_PATHS_PEELING_H

#include "llvm-pass/feedback/Evidence.h"
#include "llvm-pass/transforms/CostModel.h"

namespace cobra {

void peelFirstIterations(Evidence &Given, CostModel &Model);

} // namespace cobra

#endif
