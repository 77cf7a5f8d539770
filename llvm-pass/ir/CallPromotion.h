// Promotes hot indirect calls to direct ones, with LLVM's pass.
#ifndef COBRA_LLVM_PASS_IR_CALLPROMOTION_H
#define COBRA_LLVM_PASS_IR_CALLPROMOTION_H

#include "llvm/IR/PassManager.h"

namespace cobra {

void promoteCalls(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses);

} // namespace cobra

#endif
