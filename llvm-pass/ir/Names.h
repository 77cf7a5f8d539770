// What a function and its files are called, in a profile and to a user.
#ifndef COBRA_LLVM_PASS_IR_NAMES_H
#define COBRA_LLVM_PASS_IR_NAMES_H

#include "llvm-pass/ir/CApi.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

namespace cobra {

// Absolute, with no dots, so that files compiled from their own folders stay apart.
std::string unmappedPath(const llvm::Module &M);

// The same, as the debug information has it: a prefix map may have changed it, or made it relative.
std::string unitPath(const llvm::Module &M);
std::string filePath(const llvm::DIFile &File);

// The source file as the command line gave it, after the prefix maps.
std::string moduleName(const llvm::Module &M);

llvm::StringRef linkerName(const llvm::Function &F);
uint32_t nameHash(const llvm::Function &F);
cobra_linkage linkageOf(const llvm::Function &F);

// What a call-target site records for F.
uint64_t functionId(const llvm::Function &F, llvm::StringRef UnitPath);

// Demangled, without return type or parameters.
std::string shortName(llvm::StringRef LinkerName);

} // namespace cobra

#endif
