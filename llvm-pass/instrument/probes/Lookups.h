// How probes find the calling thread's memory; see runtime/core/lookup.h. A fibre may come back
// from a call on another thread, so no address that a lookup gave is used after such a call.
#ifndef COBRA_LLVM_PASS_INSTRUMENT_PROBES_LOOKUPS_H
#define COBRA_LLVM_PASS_INSTRUMENT_PROBES_LOOKUPS_H

#include "llvm-pass/ir/CApi.h"

#include "llvm/IR/IRBuilder.h"

namespace cobra {

// How far one lookup may serve. An address that is seldom wanted is not worth a register.
enum class Reach { Block, Function };

// Emits a placeholder that gives an address in the area.
llvm::Value *lookUp(llvm::IRBuilder<> &Builder, cobra_area Area, Reach Shared, size_t Offset = 0);

// Leaves only the placeholders that are needed.
void shareLookups(llvm::Module &M);

// Replaces each placeholder by what `Find` emits before it.
void replaceLookups(llvm::Module &M,
                    llvm::function_ref<llvm::Value *(llvm::IRBuilder<> &, cobra_area)> Find);

// On x86-64 a lookup is a load, an addition and a branch, and under -fPIC one more load.
void lowerLookups(llvm::Module &M);

// Whether an instruction can name a thread-local variable, as in an executable for x86-64.
bool reachesTlsDirectly(const llvm::Module &M);

// Lowers the countdown of the image's own sampler in one instruction, and tells if it ran out. The
// module must reach thread-local storage directly.
llvm::Value *countDownImageSampler(llvm::IRBuilder<> &Builder);

// For code that has no thread-local storage: the one of a table's 2^`Bits` entries that the thread
// hashes to. Another thread may share it.
llvm::Value *entryOfThread(llvm::IRBuilder<> &Builder, llvm::GlobalVariable &Table, unsigned Bits,
                           uint64_t EntrySize);

} // namespace cobra

#endif
