#include "llvm-pass/transforms/Layout.h"

#include "llvm-pass/ir/CApi.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/transforms/CostModel.h"
#include "llvm-pass/transforms/Remarks.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace cobra {

// The code generator does these, told by the wrapper.
static cl::list<std::string> Chosen("cobra-layout", cl::desc("A further step of layout"));

constexpr std::pair<StringLiteral, StringLiteral> Steps[] = {
    {"align", "aligning the file's hot loops and branches to 32 bytes"},
    {"blocks", "placing the file's blocks along their hot paths"},
    {"split", "splitting the file's cold blocks from their functions"},
};

static bool hasRun(const Function &F) {
    return !F.isDeclarationForLinker() && F.getEntryCount() && F.getEntryCount()->getCount();
}

static void orderFunctions(Module &M, FunctionAnalysisManager &Analyses) {
    SmallVector<Function *> Live(make_pointer_range(make_filter_range(M, hasRun)));
    if (Live.size() < 3)
        return;
    DenseMap<const Function *, uint64_t> IndexOf;
    for (auto [Index, F] : enumerate(Live))
        IndexOf[F] = Index;
    std::vector<uint64_t> Sizes(Live.size()), Heat(Live.size());
    std::vector<CallCount> Calls;
    for (auto [Index, F] : enumerate(Live)) {
        CostModel Model(*F, Analyses);
        for (BasicBlock &Block : *F) {
            auto Runs = uint64_t(std::min(Model.runs(Block), 1e18));
            Heat[Index] = SaturatingAdd(Heat[Index], Runs);
            for (Instruction &I : Block) {
                auto *Call = dyn_cast<CallBase>(&I);
                if (Call && Runs && IndexOf.count(Call->getCalledFunction()))
                    Calls.push_back(
                        {Index, IndexOf[Call->getCalledFunction()], Runs, Sizes[Index]});
            }
            Sizes[Index] += COBRA_BYTES_PER_INSTRUCTION * Model.size(&Block);
        }
    }
    std::vector<uint64_t> Order = orderByCalls(Sizes, Heat, Calls);
    for (uint64_t Index : reverse(Order))
        M.getFunctionList().splice(M.begin(), M.getFunctionList(), Live[Index]->getIterator());
    reportDone(Transform::Layout, M.begin()->getEntryBlock().back(),
               "placed first of " + Twine(Live.size()) + " functions, ordered by their calls");
}

static void reportChosenSteps(Module &M) {
    auto Trained = find_if(M, [](Function &F) { return !F.isDeclaration() && F.hasProfileData(); });
    for (auto [Name, What] : Steps)
        if (Trained != M.end() && is_contained(Chosen, Name))
            reportDone(Transform::Layout, Trained->getEntryBlock().back(), What);
}

void layOut(Module &M, FunctionAnalysisManager &Analyses) {
    orderFunctions(M, Analyses);
    reportChosenSteps(M);
}

} // namespace cobra
