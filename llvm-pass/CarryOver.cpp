#include "llvm-pass/CarryOver.h"

#include "llvm/IR/CFG.h"
#include "llvm/Transforms/Utils/SampleProfileInference.h"

using namespace llvm;

namespace cobra {
namespace {

// Below this share of the trained counts, it is another function under the old name.
constexpr double LeastShareKept = 0.2;

// Inference solves a minimum-cost flow, which is far from linear.
constexpr size_t MostBlocksInferred = 5000;

// It adds and multiplies signed 64-bit flows.
constexpr uint64_t LargestFlow = uint64_t{1} << 40;

class Carrier {
public:
    Carrier(const cobra_function &Trained, const Counts &Old, const Shape &Edited)
        : Trained(Trained), Old(Old), Edited(Edited), Current(Edited.describe()), New(Current),
          OldBlock(Edited.Blocks.size()), IsKept(Edited.Blocks.size()) {
        must(cobra_match_blocks, &Trained, &Current, OldBlock.data());
    }

    std::optional<Counts> run();

private:
    bool isUnchanged(uint32_t Node) const;
    void keepBranch(uint32_t Node);
    void keepSites();
    void inferRest();

    const cobra_function &Trained;
    const Counts &Old;
    const Shape &Edited;
    cobra_function Current;
    Counts New;
    std::vector<uint32_t> OldBlock;
    std::vector<bool> IsKept; // by node: its edges have their trained counts
};

} // namespace

bool Carrier::isUnchanged(uint32_t Node) const {
    return OldBlock[Node] != COBRA_NO_INDEX &&
           Trained.blocks[OldBlock[Node]].strict_hash == Current.blocks[Node].strict_hash;
}

// Equal code may still have swapped its targets, as when a condition is negated.
void Carrier::keepBranch(uint32_t Node) {
    auto Edges = Edited.edgesOf(Node);
    if (!isUnchanged(Node) ||
        cobra_graph_out_degree(&Trained.graph, OldBlock[Node]) != Edges.size())
        return;
    uint32_t FirstOld = Trained.graph.first_edge[OldBlock[Node]];
    ArrayRef OldTargets(Trained.graph.target + FirstOld, Edges.size());
    SmallDenseSet<uint32_t> WasTarget(OldTargets.begin(), OldTargets.end());
    for (auto [Edge, OldTarget] : zip(Edges, OldTargets)) {
        uint32_t Match = OldBlock[Edited.Target[Edge]];
        if (Match != COBRA_NO_INDEX && Match != OldTarget && WasTarget.contains(Match))
            return;
    }
    for (auto [Offset, Edge] : enumerate(Edges))
        New.Edges[Edge] = Old.Edges[FirstOld + Offset];
    IsKept[Node] = true;
}

// Sites pair up in order within matched blocks, kind by kind.
void Carrier::keepSites() {
    using Place = std::pair<uint32_t, uint32_t>;
    DenseMap<Place, SmallVector<uint32_t, 1>> OldSites, NewSites;
    for (auto [Index, Info] : enumerate(ArrayRef(Trained.sites, Trained.site_count)))
        OldSites[{Info.block, Info.kind}].push_back(Index);
    for (auto [Index, Info] : enumerate(Edited.SiteInfo))
        if (OldBlock[Info.block] != COBRA_NO_INDEX)
            NewSites[{OldBlock[Info.block], Info.kind}].push_back(Index);
    for (auto &[Where, Indexes] : NewSites)
        if (OldSites[Where].size() == Indexes.size())
            for (auto [OldIndex, Index] : zip(OldSites[Where], Indexes))
                New.Sites[Index] = Old.Sites[OldIndex];
}

void Carrier::inferRest() {
    uint64_t Unit = *max_element(Old.Blocks) / LargestFlow + 1;
    FlowFunction Flow;
    for (uint32_t Node : Edited.nodes()) {
        FlowBlock &Block = Flow.Blocks.emplace_back();
        Block.Index = Node;
        Block.HasUnknownWeight = OldBlock[Node] == COBRA_NO_INDEX;
        Block.Weight = divideCeil(New.Blocks[Node], Unit);
        for (uint32_t Edge : Edited.edgesOf(Node)) {
            const BasicBlock &To = *Edited.Blocks[Edited.Target[Edge]];
            bool IsRare = To.isEHPad() || isa<UnreachableInst>(To.getTerminator());
            Flow.Jumps.push_back({Node, Edited.Target[Edge], divideCeil(New.Edges[Edge], Unit),
                                  !IsKept[Node], IsRare && !IsKept[Node]});
        }
    }
    for (FlowJump &Jump : Flow.Jumps) {
        Flow.Blocks[Jump.Source].SuccJumps.push_back(&Jump);
        Flow.Blocks[Jump.Target].PredJumps.push_back(&Jump);
    }
    Flow.Blocks[0].HasUnknownWeight = false;
    Flow.Blocks[0].Weight = std::max<uint64_t>(1, std::min(Old.Entries / Unit, LargestFlow));
    applyFlowInference(Flow);
    for (uint32_t Node : Edited.nodes()) {
        if (OldBlock[Node] == COBRA_NO_INDEX)
            New.Blocks[Node] = SaturatingMultiply(Flow.Blocks[Node].Flow, Unit);
        for (uint32_t Edge : Edited.edgesOf(Node))
            if (!IsKept[Node])
                New.Edges[Edge] = SaturatingMultiply(Flow.Jumps[Edge].Flow, Unit);
    }
}

// Inference assumes that flow can drain from every block, which an endless loop breaks.
static bool canAlwaysExit(const Shape &Form) {
    std::vector<SmallVector<uint32_t, 2>> Sources(Form.Blocks.size());
    SetVector<uint32_t> Draining;
    for (uint32_t Node : Form.nodes()) {
        for (uint32_t Edge : Form.edgesOf(Node))
            Sources[Form.Target[Edge]].push_back(Node);
        if (Form.edgesOf(Node).empty())
            Draining.insert(Node);
    }
    for (size_t Next = 0; Next < Draining.size(); Next++)
        Draining.insert(Sources[Draining[Next]].begin(), Sources[Draining[Next]].end());
    return Draining.size() == Form.Blocks.size();
}

std::optional<Counts> Carrier::run() {
    double Kept = 0, Total = 0;
    for (uint64_t Count : Old.Blocks)
        Total += double(Count);
    for (uint32_t Node : Edited.nodes()) {
        if (OldBlock[Node] == COBRA_NO_INDEX)
            continue;
        New.Blocks[Node] = Old.Blocks[OldBlock[Node]];
        Kept += double(New.Blocks[Node]);
        keepBranch(Node);
    }
    if (Kept < LeastShareKept * Total)
        return std::nullopt;
    New.Entries = Old.Entries;
    keepSites();
    if (Edited.Blocks.size() > 1 && Edited.Blocks.size() <= MostBlocksInferred &&
        canAlwaysExit(Edited))
        inferRest();
    return New;
}

std::optional<Counts> carryOver(const cobra_function &Trained, const Counts &Old,
                                const Shape &Edited) {
    return Carrier(Trained, Old, Edited).run();
}

} // namespace cobra
