#include "llvm-pass/transforms/selects/Selects.h"

#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/transforms/selects/Branching.h"
#include "llvm-pass/transforms/selects/IfConversion.h"

using namespace llvm;

namespace cobra {

bool chooseBranchesAndSelects(Function &F, FunctionAnalysisManager &Analyses) {
    CostModel Model(F, Analyses);
    if (!Model.applies())
        return false;
    // Under ThinLTO the vectoriser has yet to meet a loop's pragma.
    const LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
    if (!all_of(F, [&](const BasicBlock &Block) { return mayTransform(Block, Loops); }))
        return false;
    bool Changed = branchOnRegularSelects(F);
    return convertUnpredictableBranches(F, Model) || Changed;
}

} // namespace cobra
