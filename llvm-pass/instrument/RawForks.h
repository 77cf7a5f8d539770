// _Fork, clone and the fork system calls run no fork handler, so their callers tell the runtime.
#ifndef COBRA_LLVM_PASS_INSTRUMENT_RAWFORKS_H
#define COBRA_LLVM_PASS_INSTRUMENT_RAWFORKS_H

#include "llvm/IR/Module.h"

namespace cobra {

// Run it once the probes are lowered, so that no count comes between a fork and its announcement.
void announceRawForks(llvm::Module &M);

} // namespace cobra

#endif
