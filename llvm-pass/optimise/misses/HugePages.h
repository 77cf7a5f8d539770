// Asks for huge pages behind the large allocations of a program that waits for memory. A load that
// misses the cache in a large table mostly misses the TLB too, and first walks the page tables.
#ifndef COBRA_LLVM_PASS_OPTIMISE_MISSES_HUGEPAGES_H
#define COBRA_LLVM_PASS_OPTIMISE_MISSES_HUGEPAGES_H

#include "llvm-pass/optimise/Stalls.h"

namespace llvm {
class PassBuilder;
}

namespace cobra {

// `Stalled` is of the whole program: the file that allocates is seldom the one that waits.
void noteWaitForMemory(llvm::Module &M, const Stalls &Stalled);

void registerHugePages(llvm::PassBuilder &Builder);

} // namespace cobra

#endif
