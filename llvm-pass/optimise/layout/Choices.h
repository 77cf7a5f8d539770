// -fcobra-layout. LLVM's code generator does the work, told by the wrapper; this says where.
#ifndef COBRA_LLVM_PASS_OPTIMISE_LAYOUT_CHOICES_H
#define COBRA_LLVM_PASS_OPTIMISE_LAYOUT_CHOICES_H

#include "llvm/IR/PassManager.h"

namespace cobra {

void reportLayoutChoices(llvm::Module &M);

} // namespace cobra

#endif
