#include "llvm-pass/transforms/Layout.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Weights.h"
#include "llvm-pass/optimise/Hotness.h"
#include "llvm-pass/transforms/Remarks.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

namespace cobra {

constexpr uint64_t BytesAnInstruction = 4;

static bool hasRun(const Function &F) {
    return !F.isDeclarationForLinker() && F.getEntryCount() && F.getEntryCount()->getCount();
}

void orderFunctions(Module &M, FunctionAnalysisManager &Analyses) {
    SmallVector<Function *> Live(make_pointer_range(make_filter_range(M, hasRun)));
    if (Live.size() < 3)
        return;
    DenseMap<const Function *, uint64_t> IndexOf;
    for (auto [Index, F] : enumerate(Live))
        IndexOf[F] = Index;
    std::vector<uint64_t> Sizes(Live.size()), Heat(Live.size());
    std::vector<CallCount> Calls;
    for (auto [Index, F] : enumerate(Live)) {
        const auto &Frequencies = Analyses.getResult<BlockFrequencyAnalysis>(*F);
        for (BasicBlock &Block : *F) {
            uint64_t Runs = Frequencies.getBlockProfileCount(&Block).value_or(0);
            Heat[Index] = SaturatingAdd(Heat[Index], Runs);
            for (Instruction &I : Block) {
                auto *Call = dyn_cast<CallBase>(&I);
                if (Call && Runs && IndexOf.count(Call->getCalledFunction()))
                    Calls.push_back(
                        {Index, IndexOf[Call->getCalledFunction()], Runs, Sizes[Index]});
            }
            Sizes[Index] += BytesAnInstruction * codeSize(Block);
        }
    }
    std::vector<uint64_t> Order = orderByCalls(Sizes, Heat, Calls);
    for (uint64_t Index : reverse(Order))
        M.getFunctionList().splice(M.begin(), M.getFunctionList(), Live[Index]->getIterator());
    reportDone(Transform::Layout, M.begin()->getEntryBlock().back(),
               "placed first of " + Twine(Live.size()) + " functions, ordered by their calls");
}

} // namespace cobra
