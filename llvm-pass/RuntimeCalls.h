// A module's side of runtime/core/abi.h.
#ifndef COBRA_LLVM_PASS_RUNTIMECALLS_H
#define COBRA_LLVM_PASS_RUNTIMECALLS_H

#include "llvm-pass/Options.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace cobra {

// Adds the module's cobra_unit_descriptor.
void defineUnit(llvm::Module &M, llvm::ArrayRef<uint8_t> Description, const Options &Given);

// Whether the module has a unit, and no RuntimeCalls were made for it yet.
bool awaitsRuntime(const llvm::Module &M);

// The slow paths are thunks that keep the caller's general registers, so that a probe's rare call
// costs its fast path nothing.
class RuntimeCalls {
public:
    // Also adds the module's constructor, and prepares its ifunc resolvers.
    explicit RuntimeCalls(llvm::Module &M);

    // The address of a field of this thread's cobra_thread_state.
    llvm::Value *stateField(llvm::IRBuilder<> &Builder, size_t Offset) const;

    llvm::LoadInst *loadState(llvm::IRBuilder<> &Builder, llvm::Type *Type, size_t Offset) const;

    void dropUnused();

    llvm::Function *Attach;       // () -> counters
    llvm::Function *Poll;         // ()
    llvm::Function *SampleValue;  // (table, value)
    llvm::Function *SampleTarget; // (table, pointer)

    llvm::Function *defineThunk(llvm::StringRef Name, llvm::StringRef Callee, llvm::Type *Result,
                                llvm::ArrayRef<llvm::Type *> Parameters, llvm::Value *Unit);

private:
    llvm::Module &M;
    llvm::GlobalVariable *State;
};

} // namespace cobra

#endif
