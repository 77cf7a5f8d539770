// Ends a version: gives it the program's function addresses, and the table that the host reads.
#ifndef COBRA_LLVM_PASS_RELINK_SEAL_H
#define COBRA_LLVM_PASS_RELINK_SEAL_H

#include "llvm-pass/relink/Plan.h"

#include "llvm/IR/Module.h"

namespace cobra {

// Right after gathering: notes what later passes will hide.
void surveyVersion(llvm::Module &M, const Plan &Asked);

// Once the profile is matched, which needs the shapes of the counting version.
void keepWorkCountersWhole(llvm::Module &M, const Plan &Asked);

void sealVersion(llvm::Module &M, const Plan &Asked);

} // namespace cobra

#endif
