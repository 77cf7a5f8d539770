// Every pass of COBRA's, and its place in clang's pipeline.
#ifndef COBRA_LLVM_PASS_PIPELINE_H
#define COBRA_LLVM_PASS_PIPELINE_H

#include "llvm/Passes/PassBuilder.h"

namespace cobra {

void registerPipeline(llvm::PassBuilder &Builder);

} // namespace cobra

#endif
