// Hashes that tell whether code has changed. They ignore debug information, paths, the names of
// locals, and constants that only pass through, such as __LINE__. Stored profiles rely on them.
#ifndef COBRA_LLVM_PASS_SHAPE_HASHING_H
#define COBRA_LLVM_PASS_SHAPE_HASHING_H

#include "llvm-pass/ir/CApi.h"

#include "llvm/IR/Function.h"

namespace cobra {

class Hasher {
public:
    void add(uint64_t Word);
    uint64_t value() const { return State; }

private:
    uint64_t State = 0;
};

// Fills in the hashes and the size.
cobra_block hashBlock(const llvm::BasicBlock &Block);

// Never COBRA_UNCOUNTED_HASH.
uint32_t hashBody(const llvm::Function &F);

} // namespace cobra

#endif
