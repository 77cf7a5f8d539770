// The transforms that go by paths and branches: which run where.
#ifndef COBRA_LLVM_PASS_OPTIMISE_CONTROLFLOW_H
#define COBRA_LLVM_PASS_OPTIMISE_CONTROLFLOW_H

#include "llvm-pass/feedback/Evidence.h"

namespace llvm {
class PassBuilder;
}

namespace cobra {

// Changes the graph, so the evidence is of no use afterwards.
void reshapeByPaths(const Evidence &Given);

void registerControlFlow(llvm::PassBuilder &Builder);

} // namespace cobra

#endif
