// The slots of one versioned loop, and the code around a stretch that uses one.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PHASES_SLOT_H
#define COBRA_LLVM_PASS_TRANSFORMS_PHASES_SLOT_H

#include "llvm/IR/IRBuilder.h"

namespace cobra {

class Slot {
public:
    Slot(llvm::Function &F, const llvm::DebugLoc &Place, unsigned VersionCount);

    // Returns how many iterations may run. The builder is at the end of an unfinished block, and is
    // left at the end of another.
    llvm::Value *beginStretch(llvm::IRBuilder<> &Builder) const;
    llvm::Value *version(llvm::IRBuilder<> &Builder) const;
    void endStretch(llvm::IRBuilder<> &Builder, llvm::Value *Done) const;

private:
    llvm::Value *field(llvm::IRBuilder<> &Builder, size_t Offset) const;
    llvm::Value *load(llvm::IRBuilder<> &Builder, size_t Offset) const;

    llvm::GlobalVariable *Storage;
    std::string Name;
    unsigned VersionCount;
};

} // namespace cobra

#endif
