// Peels the first trip off a search loop that mostly ends in it. The paths into a loop are counted
// apart from those around it, so both the copy and the rest get their true weights.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PATHS_PEELING_H
#define COBRA_LLVM_PASS_TRANSFORMS_PATHS_PEELING_H

#include "llvm-pass/feedback/Evidence.h"

namespace cobra {

void peelFirstTrips(Evidence &Given);

} // namespace cobra

#endif
