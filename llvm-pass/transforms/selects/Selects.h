// The transform `selects`: chooses between a branch and a select, by how well it is predicted.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_SELECTS_SELECTS_H
#define COBRA_LLVM_PASS_TRANSFORMS_SELECTS_SELECTS_H

#include "llvm/IR/PassManager.h"

namespace cobra {

bool chooseBranchesAndSelects(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

} // namespace cobra

#endif
