// Writes a function's counts as the metadata of clang's own PGO, which drives LLVM's passes.
#ifndef COBRA_LLVM_PASS_FEEDBACK_ANNOTATE_H
#define COBRA_LLVM_PASS_FEEDBACK_ANNOTATE_H

#include "llvm-pass/feedback/Evidence.h"

namespace cobra {

void annotate(const Evidence &Given);

// A loop whose first test always failed seems to have one iteration, once LLVM has rotated it. This
// drops that estimate, which would keep it from being vectorised.
bool forgetUntrainedLoops(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

} // namespace cobra

#endif
