#include "llvm-pass/ir/CallPromotion.h"

#include "llvm-pass/Compat.h"

#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Transforms/Instrumentation/PGOInstrumentation.h"

using namespace llvm;

namespace cobra {

void promoteCalls(Module &M, ModuleAnalysisManager &Analyses) {
    // LTO renames static functions, and finds call targets by the name noted here.
    for (Function &F : M)
        if (!F.isDeclaration())
            createPGOFuncNameMetadata(F, getIRPGOFuncName(F));
    ModulePassManager Passes;
    Passes.addPass(PGOIndirectCallPromotion());
    Passes.run(M, Analyses);
}

} // namespace cobra
