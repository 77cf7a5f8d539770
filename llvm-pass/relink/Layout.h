// What the build of an adaptive program and its re-linking agree on.
#ifndef COBRA_LLVM_PASS_RELINK_LAYOUT_H
#define COBRA_LLVM_PASS_RELINK_LAYOUT_H

#include "llvm-pass/ir/CApi.h"

#include "llvm/IR/Module.h"

extern "C" {
#include "runtime/relink/abi.h"
}

namespace cobra {

// Named metadata of embedded bitcode. For each region: the function, then what it refers to, in the
// order of its record.
constexpr llvm::StringLiteral RegionList = "cobra.regions";

// Starts the name of each symbol of embedded bitcode that was local to its file.
constexpr llvm::StringLiteral LocalPrefix = "cobra.local.";

// Declares a symbol that the same link defines.
inline llvm::GlobalVariable *declareHidden(llvm::Module &M, const llvm::Twine &Name) {
    auto *Symbol = llvm::cast<llvm::GlobalVariable>(
        M.getOrInsertGlobal(Name.str(), llvm::Type::getInt32Ty(M.getContext())));
    Symbol->setVisibility(llvm::GlobalValue::HiddenVisibility);
    return Symbol;
}

// Declares a function that is called as `Model` is.
inline llvm::Function *declareLike(llvm::Function &Model, const llvm::Twine &Name) {
    auto *New = llvm::Function::Create(Model.getFunctionType(), llvm::GlobalValue::ExternalLinkage,
                                       Name, Model.getParent());
    New->setAttributes(Model.getAttributes());
    New->setCallingConv(Model.getCallingConv());
    return New;
}

} // namespace cobra

#endif
