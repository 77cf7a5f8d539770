// What a function and its files are called, in a profile and to a user.
#ifndef COBRA_LLVM_PASS_NAMES_H
#define COBRA_LLVM_PASS_NAMES_H

#include "llvm-pass/CApi.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

namespace cobra {

// Absolute, with no dots, so that files compiled from their own folders stay apart.
std::string unitPath(const llvm::Module &M);
std::string filePath(const llvm::DIFile &File);

llvm::StringRef linkerName(const llvm::Function &F);
uint32_t nameHash(const llvm::Function &F);
cobra_linkage linkageOf(const llvm::Function &F);

// What a call-target site records for F.
uint64_t functionId(const llvm::Function &F, llvm::StringRef UnitPath);

// Demangled, without return type or parameters.
std::string shortName(llvm::StringRef LinkerName);

} // namespace cobra

#endif
