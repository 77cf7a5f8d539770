// Starts a version: links the planned regions of all files into one module. From here on the module
// is counted or optimised like any other.
#ifndef COBRA_LLVM_PASS_RELINK_GATHER_H
#define COBRA_LLVM_PASS_RELINK_GATHER_H

#include "llvm-pass/relink/Plan.h"

#include "llvm/IR/Module.h"

namespace cobra {

void gatherRegions(llvm::Module &M, const Plan &Asked);

// The function of a planned region, until the version is sealed.
llvm::Function &gathered(llvm::Module &M, size_t Index);

// The version's own count of a loop's iterations.
llvm::GlobalVariable &iterationsOf(llvm::Module &M, size_t Index);

// The program's count of them.
std::string baseIterationsName(size_t Index);

} // namespace cobra

#endif
