// A module's side of runtime/core/abi.h.
#ifndef COBRA_LLVM_PASS_INSTRUMENT_PROBES_RUNTIMECALLS_H
#define COBRA_LLVM_PASS_INSTRUMENT_PROBES_RUNTIMECALLS_H

#include "llvm-pass/ir/CApi.h"
#include "llvm-pass/ir/Options.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace cobra {

// Adds the module's cobra_unit_descriptor.
void defineUnit(llvm::Module &M, llvm::ArrayRef<uint8_t> Description, const Options &Given);

// Whether the module has a unit that is not yet bound.
bool awaitsRuntime(const llvm::Module &M);

// Adds the module's constructor, and prepares its ifunc resolvers.
void bindRuntime(llvm::Module &M);

// Of a bound module.
llvm::GlobalVariable *unitOf(llvm::Module &M);
cobra_unit_header headerOf(const llvm::GlobalVariable &Unit);

llvm::Function *declareRuntime(llvm::Module &M, llvm::StringRef Name, llvm::Type *Result,
                               llvm::ArrayRef<llvm::Type *> Parameters);

// A thunk keeps its caller's general registers, so that a probe's rare call costs the fast path
// nothing. On the module's first call of it, `Define` fills its empty block.
llvm::CallInst *callThunk(llvm::IRBuilder<> &Builder, const llvm::Twine &Name, llvm::Type *Result,
                          llvm::ArrayRef<llvm::Value *> Arguments,
                          llvm::function_ref<void(llvm::IRBuilder<> &)> Define);
bool isThunk(const llvm::Function &F);

// The unit's descriptor, or the address of an area of the thread's.
enum class Leading { Unit, State, ImageState };

// Calls the runtime through a thunk, which puts `First` before the arguments.
llvm::CallInst *callRuntime(llvm::IRBuilder<> &Builder, llvm::StringRef Callee, llvm::Type *Result,
                            llvm::ArrayRef<llvm::Value *> Arguments,
                            std::initializer_list<Leading> First);

} // namespace cobra

#endif
