// Brings a module into the form that is counted. Training and feedback builds must do so alike.
#ifndef COBRA_LLVM_PASS_SHAPE_PREPARE_H
#define COBRA_LLVM_PASS_SHAPE_PREPARE_H

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Passes/OptimizationLevel.h"

namespace cobra {

// A function as the front end gave it.
struct SourceFunction {
    std::string Name;
    uint32_t NameHash;
    uint32_t BodyHash; // COBRA_UNCOUNTED_HASH if it is not chosen
    bool IsShared;
};

struct CountedFunction {
    llvm::Function *F;
    uint32_t BodyHash;
};

struct PreparedModule {
    std::vector<SourceFunction> Sources;
    std::vector<CountedFunction> Counted; // the chosen ones that are left after inlining
};

// Simplifies, and inlines small functions: that cuts the probes, and gives each copy its own
// counts.
PreparedModule prepare(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses,
                       llvm::OptimizationLevel Level,
                       llvm::function_ref<bool(const llvm::Function &)> IsChosen);

} // namespace cobra

#endif
