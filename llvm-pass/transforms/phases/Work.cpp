#include "llvm-pass/transforms/phases/Work.h"

#include "llvm-pass/ir/Instructions.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

namespace cobra {

void Work::add(const Shape &Form, const Counts &Known) {
    for (uint32_t Node : Form.nodes()) {
        Runs[Form.Blocks[Node]] = double(Known.Blocks[Node]);
        for (uint32_t Way : Form.edgesOf(Node))
            Passes[{Form.Blocks[Node], Form.Blocks[Form.Target[Way]]}] += double(Known.Edges[Way]);
    }
}

double Work::entries(const Loop &L) const {
    double Sum = 0;
    for (const BasicBlock *From : predecessors(L.getHeader()))
        if (!L.contains(From))
            Sum += Passes.lookup({From, L.getHeader()});
    return std::max(Sum, 1.0);
}

double Work::in(const BasicBlock &Block) const {
    if (runs(Block) == 0)
        return 0;
    double Once = count_if(Block, isOperation) + 1;
    for (const Instruction &I : Block)
        if (const auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction())
            Once += perCall(*Call->getCalledFunction());
    return Once * runs(Block);
}

double Work::in(ArrayRef<BasicBlock *> Blocks) const {
    double Sum = 0;
    for (const BasicBlock *Block : Blocks)
        Sum += in(*Block);
    return Sum;
}

// A recursive call counts as free, so a recursion is underrated.
double Work::perCall(const Function &F) const {
    if (auto [Known, IsNew] = PerCall.try_emplace(&F, 0); !IsNew || F.isDeclaration())
        return Known->second;
    double Sum = 0;
    for (const BasicBlock &Block : F)
        Sum += in(Block);
    return PerCall[&F] = Sum / std::max(runs(F.getEntryBlock()), 1.0);
}

} // namespace cobra
