// The plugin's entry point.
#include "llvm-pass/Pipeline.h"
#include "llvm-pass/ir/Compat.h"

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo
llvmGetPassPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "cobra", COBRA_VERSION, cobra::registerPipeline};
}
