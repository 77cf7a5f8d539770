// The bitcode that an adaptive program carries: its regions, with everything else only declared.
#ifndef COBRA_LLVM_PASS_RELINK_SNAPSHOT_H
#define COBRA_LLVM_PASS_RELINK_SNAPSHOT_H

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Module.h"

namespace cobra {

struct Contents {
    struct Region {
        llvm::Function *F;
        llvm::SmallVector<llvm::GlobalValue *, 0> References;
    };
    std::vector<Region> Regions;
    llvm::SetVector<llvm::GlobalVariable *> Tables;                   // of labels
    llvm::MapVector<llvm::GlobalValue *, llvm::Function *> Accessors; // of thread-local variables
};

std::string takeSnapshot(const llvm::Module &M, const Contents &Wanted);

} // namespace cobra

#endif
