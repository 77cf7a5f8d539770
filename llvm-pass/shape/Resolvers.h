// An ifunc resolver runs before thread-local storage exists, so nothing that it calls may count.
#ifndef COBRA_LLVM_PASS_SHAPE_RESOLVERS_H
#define COBRA_LLVM_PASS_SHAPE_RESOLVERS_H

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Module.h"

namespace cobra {

// Returns the resolvers and all that they call. Callees are copied for them where that is safe, so
// that the originals still count the rest of the program's calls.
llvm::SetVector<llvm::Function *> isolateResolvers(llvm::Module &M);

} // namespace cobra

#endif
