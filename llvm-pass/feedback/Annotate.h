// Writes a function's counts as the metadata of clang's own PGO, which drives LLVM's passes.
#ifndef COBRA_LLVM_PASS_FEEDBACK_ANNOTATE_H
#define COBRA_LLVM_PASS_FEEDBACK_ANNOTATE_H

#include "llvm-pass/feedback/Evidence.h"

namespace cobra {

void annotate(const Evidence &Given);

} // namespace cobra

#endif
