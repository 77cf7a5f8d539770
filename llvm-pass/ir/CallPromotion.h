// Promotes hot indirect calls to direct ones. LLVM's pass does the work, here and again under LTO,
// and this keeps it to what Legality.h allows.
#ifndef COBRA_LLVM_PASS_IR_CALLPROMOTION_H
#define COBRA_LLVM_PASS_IR_CALLPROMOTION_H

#include "llvm/IR/PassManager.h"

namespace cobra {

void promoteCalls(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses);

// Once inlining is over: a promoted call that is left goes to the very code that it tested for.
void bindPromotedCalls(llvm::Module &M);

} // namespace cobra

#endif
