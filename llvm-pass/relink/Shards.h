#ifndef COBRA_LLVM_PASS_RELINK_SHARDS_H
#define COBRA_LLVM_PASS_RELINK_SHARDS_H

#include "llvm/IR/Module.h"

namespace cobra {

// Makes an instrumented module count in memory of its own, with no files, threads' storage or
// constructor. Call targets are recorded by address. Returns the array of cobra_shard.
llvm::Constant *countInShards(llvm::Module &M, llvm::GlobalVariable &Unit);

} // namespace cobra

#endif
