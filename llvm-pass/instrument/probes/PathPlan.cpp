#include "llvm-pass/instrument/probes/PathPlan.h"

#include "llvm-pass/ir/Instructions.h"

#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cobra {

// Ten branches in a row. Larger regions save few updates, and their counters go untouched.
constexpr uint32_t RegionPaths = 1024;
// A function's budget of counters grows with its size, so the program's stays linear.
constexpr uint64_t BasePaths = 4096, PathsPerEdge = 16;

PathPlan::PathPlan(const Shape &Form, const BlockFrequencyInfo &Frequencies)
    : Form(Form), Graph(Form.graph()) {
    chooseCuts();
    findSettled();
    findEnds();
    placeProbes(Frequencies);
    HasEntryCounter = mayLoseEntry();
}

void PathPlan::chooseCuts() {
    // The path register cannot be trusted after a re-entry, so a new path starts there.
    for (const BasicBlock *Block : Form.Blocks)
        IsReentered.push_back(isReentryPoint(Block->front()));
    for (uint32_t Node : Form.Target)
        Cut.push_back(IsReentered[Node]);
    cobra_path_limits Limits = {RegionPaths, BasePaths + PathsPerEdge * Cut.size()};
    must(cobra_choose_cuts, &Graph, Limits, Cut.data());
}

// Counting on the way into a block that only returns leaves the calls before it in tail position.
void PathPlan::findSettled() {
    Settled.resize(Form.Blocks.size());
    SmallVector<bool> StartsPath(Form.Blocks.size()), Followed = Cut;
    StartsPath[0] = true;
    for (auto [Node, IsCut] : zip(Form.Target, Cut))
        StartsPath[Node] |= IsCut;
    std::vector<uint32_t> Order(Form.Blocks.size());
    must(cobra_graph_sort, &Graph, Followed.data(), Order.data());
    for (uint32_t Node : Order) {
        const BasicBlock &Block = *Form.Blocks[Node];
        auto Edges = Form.edgesOf(Node);
        if (Form.isAfterSuspend(Node)) {
            Settled[Node] = true;
        } else if (!StartsPath[Node] && Edges.size() <= 1 && all_of(Block, alwaysContinues)) {
            Settled[Node] =
                Edges.empty() || (!Cut[*Edges.begin()] && Settled[Form.Target[*Edges.begin()]]);
        }
    }
}

// A probe after such a call would cost the frame that a deep recursion relies on reusing.
static CallInst *findTailCall(BasicBlock &Block) {
    const Function &F = *Block.getParent();
    if (CallInst *Call = Block.getTerminatingMustTailCall(); Call || F.hasOptNone())
        return Call;
    auto Last = find_if_not(reverse(Block), [](const Instruction &I) {
        return alwaysContinues(I) && !isa<StoreInst>(I);
    });
    auto *Call = Last == Block.rend() ? nullptr : dyn_cast<CallInst>(&*Last);
    if (!Call || isReentryPoint(*Call) || Call->isInlineAsm())
        return nullptr;
    bool Forwards =
        F.getReturnType()->isVoidTy() || !Call->use_empty() || Call->getCalledFunction() == &F;
    return Forwards ? Call : nullptr;
}

void PathPlan::findEnds() {
    for (uint32_t Node : Form.nodes()) {
        BasicBlock &Block = *Form.Blocks[Node];
        Instruction *Terminator = Block.getTerminator(), *Call = nullptr;
        auto Edges = Form.edgesOf(Node);
        if (isa<UnreachableInst>(Terminator)) {
            auto Last = find_if_not(drop_begin(reverse(Block)), isMarker);
            Call = Last == Block.rend() ? nullptr : dyn_cast<CallInst>(&*Last);
        } else if (isa<ReturnInst>(Terminator) ||
                   (isa<BranchInst>(Terminator) && Edges.size() == 1 &&
                    Settled[Form.Target[*Edges.begin()]])) {
            Call = findTailCall(Block);
        }
        Ends.push_back(Call ? Call : Terminator);
    }
}

void PathPlan::placeProbes(const BlockFrequencyInfo &Frequencies) {
    for (uint32_t Node : Form.nodes()) {
        const BasicBlock *Block = Form.Blocks[Node];
        for (uint32_t Edge : Form.edgesOf(Node)) {
            auto Share = Frequencies.getBPI()->getEdgeProbability(Block, Form.SuccessorIndex[Edge]);
            Weights.push_back((Frequencies.getBlockFreq(Block) * Share).getFrequency());
        }
    }
    Numbering.reset(must(cobra_numbering_new, &Graph, Cut.data()));
    PathCount = cobra_numbering_path_count(Numbering.get());
    EdgeProbes.resize(Cut.size());
    ExitProbes.resize(Form.Blocks.size());
    cobra_placement_input Input = placement();
    must(cobra_place_probes, &Input, EdgeProbes.data(), ExitProbes.data());
}

cobra_placement_input PathPlan::placement() const {
    return {&Graph, Cut.data(), cobra_numbering_values(Numbering.get()), Weights.data(),
            Settled.data()};
}

// Whether a call's first path may stay unfinished. If not, those paths add up to the entries.
bool PathPlan::mayLoseEntry() const {
    SetVector<uint32_t> Open;
    Open.insert(0);
    for (size_t Next = 0; Next < Open.size(); Next++) {
        uint32_t Node = Open[Next];
        for (const Instruction &I : *Form.Blocks[Node]) {
            if (&I == Ends[Node] && !isa<InvokeInst, CallBrInst>(I))
                break;
            if (!alwaysContinues(I))
                return true;
        }
        for (uint32_t Edge : Form.edgesOf(Node))
            if (!EdgeProbes[Edge].counts)
                Open.insert(Form.Target[Edge]);
    }
    return false;
}

} // namespace cobra
