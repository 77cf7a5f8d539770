// Tells whether a path proves which way the branch at its end goes.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PATHS_FOLDING_H
#define COBRA_LLVM_PASS_TRANSFORMS_PATHS_FOLDING_H

#include "llvm-pass/ir/Cloning.h"

namespace cobra {

// The phis after the first step are known, and so are the conditions that lead to it.
bool foldsAtEnd(llvm::ArrayRef<Way> Steps);

} // namespace cobra

#endif
