// The order of COBRA's own transforms, and their places in clang's pipeline.
#ifndef COBRA_LLVM_PASS_OPTIMISE_PIPELINE_H
#define COBRA_LLVM_PASS_OPTIMISE_PIPELINE_H

#include "llvm-pass/feedback/Evidence.h"

namespace llvm {
class PassBuilder;
}

namespace cobra {

// Runs once the function has its weights. What a later transform needs is first noted on the
// instructions, since the evidence does not outlast a change to the graph.
void applyEvidence(const Evidence &Given);

// Under LTO the linker runs without the plugin, so all of these run at compile time.
void registerTransforms(llvm::PassBuilder &Builder);

} // namespace cobra

#endif
