// The probes of -fcobra-memory; see runtime/memory/abi.h. They would stop the vectoriser, so they
// go in after it, and see the accesses of optimised code.
#ifndef COBRA_LLVM_PASS_INSTRUMENT_MEMORYPROBES_H
#define COBRA_LLVM_PASS_INSTRUMENT_MEMORYPROBES_H

#include "llvm-pass/ir/Options.h"

#include "llvm/IR/Module.h"

namespace cobra {

// Marks the functions that hold counted code. Those that are not optimised get their probes now,
// since at -O0 no pass follows.
void planMemoryProbes(llvm::Module &M, const Options &Given);

// Gives the marked functions their probes, and unmarks them. Returns whether there were any.
bool insertMemoryProbes(llvm::Module &M);

} // namespace cobra

#endif
