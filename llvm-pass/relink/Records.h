// Each region's record tells where its bitcode is, and where all that it refers to. A new version
// is linked against those addresses, so no state is ever copied. The linker drops a record along
// with its function.
#ifndef COBRA_LLVM_PASS_RELINK_RECORDS_H
#define COBRA_LLVM_PASS_RELINK_RECORDS_H

#include "llvm-pass/relink/Continuations.h"
#include "llvm-pass/relink/Layout.h"

#include "llvm/ADT/SetVector.h"

namespace cobra {

// Those that its code names, but for intrinsics.
llvm::SetVector<llvm::GlobalValue *> symbolsOf(llvm::Function &F);

void embedRegions(llvm::Module &M, llvm::ArrayRef<Region> Regions, llvm::StringRef Monitor);

} // namespace cobra

#endif
