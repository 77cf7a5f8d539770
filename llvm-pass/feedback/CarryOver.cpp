#include "llvm-pass/feedback/CarryOver.h"

#include "llvm-pass/ir/Compat.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Dominators.h"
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
          OldBlock(Edited.Blocks.size()), IsKept(Edited.Blocks.size()),
          IsTaken(Trained.graph.node_count) {
        must(cobra_match_blocks, &Trained, &Current, OldBlock.data());
    }

    std::optional<Counts> run();

private:
    ArrayRef<uint32_t> oldTargets(uint32_t OldNode) const;
    void keepBranch(uint32_t Node, uint32_t OldNode);
    void findLostBranches();
    void forgetGuesses();
    void keepSites();
    void inferRest();

    const cobra_function &Trained;
    const Counts &Old;
    const Shape &Edited;
    cobra_function Current;
    Counts New;
    std::vector<uint32_t> OldBlock;
    std::vector<bool> IsKept;  // by node: its edges have their trained counts
    std::vector<bool> IsTaken; // by trained node: its edges' counts were kept
};

} // namespace

ArrayRef<uint32_t> Carrier::oldTargets(uint32_t OldNode) const {
    return {Trained.graph.target + Trained.graph.first_edge[OldNode],
            cobra_graph_out_degree(&Trained.graph, OldNode)};
}

// The same condition has the same outcomes, wherever they lead now.
void Carrier::keepBranch(uint32_t Node, uint32_t OldNode) {
    auto Edges = Edited.edgesOf(Node);
    if (IsKept[Node] || OldNode == COBRA_NO_INDEX || IsTaken[OldNode] ||
        Trained.blocks[OldNode].branch_hash != Current.blocks[Node].branch_hash ||
        oldTargets(OldNode).size() != Edges.size())
        return;
    for (auto [Offset, Edge] : zip(seq(Edges.size()), Edges))
        New.Edges[Edge] = Old.Edges[Trained.graph.first_edge[OldNode] + Offset];
    IsKept[Node] = IsTaken[OldNode] = true;
}

// An edit often changes a block and leaves its branch alone. That is found by a neighbour that
// matched, or by a condition that occurs once.
void Carrier::findLostBranches() {
    std::map<uint16_t, SmallVector<uint32_t, 1>> OldByHash, NewByHash;
    std::map<std::pair<uint32_t, uint16_t>, uint32_t> Before, After; // by neighbour and hash
    for (uint32_t OldNode : seq(Trained.graph.node_count)) {
        uint16_t Hash = Trained.blocks[OldNode].branch_hash;
        if (!IsTaken[OldNode] && oldTargets(OldNode).size() > 1)
            OldByHash[Hash].push_back(OldNode);
        for (uint32_t Target : oldTargets(OldNode)) {
            if (!IsTaken[OldNode])
                Before.try_emplace({Target, Hash}, OldNode);
            if (!IsTaken[Target])
                After.try_emplace({OldNode, Trained.blocks[Target].branch_hash}, Target);
        }
    }
    auto TryNeighbour = [&](uint32_t Node, const auto &Index, uint32_t Neighbour) {
        auto Found = Index.find({OldBlock[Neighbour], Current.blocks[Node].branch_hash});
        if (Found != Index.end() && Edited.edgesOf(Node).size() > 1)
            keepBranch(Node, Found->second);
    };
    for (uint32_t Node : Edited.nodes()) {
        for (uint32_t Edge : Edited.edgesOf(Node)) {
            TryNeighbour(Node, Before, Edited.Target[Edge]);
            TryNeighbour(Edited.Target[Edge], After, Node);
        }
    }
    for (uint32_t Node : Edited.nodes())
        if (!IsKept[Node])
            NewByHash[Current.blocks[Node].branch_hash].push_back(Node);
    for (auto &[Hash, Nodes] : NewByHash)
        if (Nodes.size() == 1 && OldByHash[Hash].size() == 1)
            keepBranch(Nodes.front(), OldByHash[Hash].front());
}

// Inference has no evidence for a new condition between old arms, since it may be the old one
// negated, nor for a new loop, which it would give no iterations.
void Carrier::forgetGuesses() {
    DenseSet<std::pair<uint32_t, uint32_t>> LostArms;
    for (uint32_t OldNode : seq(Trained.graph.node_count))
        if (auto Arms = oldTargets(OldNode); !IsTaken[OldNode] && Arms.size() == 2)
            LostArms.insert(std::minmax(Arms[0], Arms[1]));
    DominatorTree Dominators(Edited.F);
    LoopInfo Loops(Dominators);
    for (uint32_t Node : Edited.nodes()) {
        if (IsKept[Node] || Edited.edgesOf(Node).size() != 2)
            continue;
        uint32_t First = *Edited.edgesOf(Node).begin();
        std::pair<uint32_t, uint32_t> Arms =
            std::minmax(OldBlock[Edited.Target[First]], OldBlock[Edited.Target[First + 1]]);
        const Loop *Around = Loops.getLoopFor(Edited.Blocks[Node]);
        auto NeverStays = [&](uint32_t Edge) {
            return Around && Around->contains(Edited.Blocks[Edited.Target[Edge]]) &&
                   Around->isLoopExiting(Edited.Blocks[Node]) && !New.Edges[Edge];
        };
        if ((Arms.second != COBRA_NO_INDEX && LostArms.contains(Arms)) || NeverStays(First) ||
            NeverStays(First + 1))
            New.Edges[First] = New.Edges[First + 1] = 0;
    }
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
    DenseSet<uint64_t> IsMatched(OldBlock.begin(), OldBlock.end());
    for (uint64_t Count : Old.Blocks)
        Total += double(Count);
    for (uint32_t Node : Edited.nodes()) {
        if (OldBlock[Node] == COBRA_NO_INDEX)
            continue;
        New.Blocks[Node] = Old.Blocks[OldBlock[Node]];
        Kept += double(New.Blocks[Node]);
        keepBranch(Node, OldBlock[Node]);
    }
    findLostBranches();
    for (uint32_t OldNode : seq(Trained.graph.node_count))
        if (IsTaken[OldNode] && !IsMatched.contains(OldNode))
            Kept += double(Old.Blocks[OldNode]);
    if (Kept < LeastShareKept * Total)
        return std::nullopt;
    New.Entries = Old.Entries;
    keepSites();
    if (Edited.Blocks.size() > 1 && Edited.Blocks.size() <= MostBlocksInferred &&
        canAlwaysExit(Edited))
        inferRest();
    forgetGuesses();
    return New;
}

std::optional<Counts> carryOver(const cobra_function &Trained, const Counts &Old,
                                const Shape &Edited) {
    return Carrier(Trained, Old, Edited).run();
}

} // namespace cobra
