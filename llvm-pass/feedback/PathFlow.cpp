#include "llvm-pass/feedback/PathFlow.h"

#include "llvm-pass/feedback/Evidence.h"
#include "llvm-pass/feedback/Scramble.h"
#include "llvm-pass/ir/Cloning.h"
#include "llvm-pass/ir/Compat.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/ProfDataUtils.h"

#include <numeric>

using namespace llvm;

namespace cobra {

PathFlow::PathFlow(const Evidence &Given) {
    const Shape &Form = Given.Form;
    for (uint32_t Node : Form.nodes()) {
        // Builds of one function may have been cut differently.
        for (uint32_t Edge : Form.edgesOf(Node))
            if (any_of(Given.Exact, [&](auto *Record) { return Record->function->cut[Edge]; }))
                Cuts.insert({Form.Blocks[Node], Form.SuccessorIndex[Edge]});
    }
    for (const cobra_record *Record : Given.Exact)
        addPaths(Given, *Record);
    if (std::optional<Scrambler> Noise = Scrambler::of(Form.F))
        for (CountedPath &Path : Paths)
            Path.Runs = double(Noise->count());
    countWays();
}

void PathFlow::addPaths(const Evidence &Given, const cobra_record &Record) {
    const cobra_graph *Graph = &Record.function->graph;
    Owned<cobra_numbering> Numbering(must(cobra_numbering_new, Graph, Record.function->cut),
                                     cobra_numbering_free);
    for (const cobra_path_count &Counted : ArrayRef(Record.paths, Record.path_count)) {
        cobra_path Path = cobra_numbering_decode(Numbering.get(), Counted.id);
        for (uint32_t Step : seq(cobra_path_length(&Path))) {
            if (Step == 0 || isCut(Paths.back().Steps.back()))
                Paths.push_back({double(Counted.count), {}});
            Paths.back().Steps.emplace_back(
                Given.Form.Blocks[cobra_path_block(Graph, &Path, Step)],
                Step < Path.edge_count ? Given.Form.SuccessorIndex[Path.edges[Step]] : 0);
        }
    }
}

void PathFlow::countWays() {
    for (const CountedPath &Path : Paths)
        for (Way Step : Path.Steps)
            Runs[Step] += Path.Runs;
}

// The two share what the original's weights said, which -fcobra-partial may have raised from zero.
void PathFlow::shareWeights(BasicBlock &Original, BasicBlock &Copy) const {
    constexpr double Scale = 1 << 20;
    SmallVector<uint32_t> Old;
    if (!extractBranchWeights(*Original.getTerminator(), Old) ||
        Old.size() != Original.getTerminator()->getNumSuccessors())
        return;
    double OldSum = std::accumulate(Old.begin(), Old.end(), 0.0);
    for (BasicBlock *Block : {&Original, &Copy}) {
        double Sum = 0;
        for (unsigned Index : seq<unsigned>(Old.size()))
            Sum += runs({Block, Index});
        if (Sum < 1 || OldSum == 0)
            continue;
        SmallVector<uint64_t> New;
        for (auto [Index, Weight] : enumerate(Old)) {
            bool HasRun = runs({&Original, Index}) + runs({&Copy, Index}) > 0;
            double Share = HasRun ? runs({Block, Index}) / Sum : Weight / OldSum;
            New.push_back(std::max<uint64_t>(Weight != 0, Share * std::max(Sum, Scale)));
        }
        setBranchCounts(*Block->getTerminator(), New, *max_element(New));
    }
}

void PathFlow::split(Way Entry, ArrayRef<BasicBlock *> Region) {
    auto Copies = cloneForEdge(Entry, Region, [&](Way Edge) { return isCut(Edge); });
    for (CountedPath &Path : Paths) {
        auto Step = find(Path.Steps, Entry);
        while (Step != Path.Steps.end() && ++Step != Path.Steps.end() &&
               Copies.count(Step->first)) {
            Runs[*Step] -= Path.Runs;
            Step->first = Copies[Step->first];
            Runs[*Step] += Path.Runs;
        }
    }
    for (BasicBlock *Block : Region) {
        for (unsigned Index : seq(Block->getTerminator()->getNumSuccessors()))
            if (isCut({Block, Index}))
                Cuts.insert({Copies[Block], Index});
        shareWeights(*Block, *Copies[Block]);
    }
}

} // namespace cobra
