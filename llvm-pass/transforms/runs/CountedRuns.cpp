#include "llvm-pass/transforms/runs/CountedRuns.h"

#include "llvm-pass/feedback/Scramble.h"
#include "llvm-pass/ir/Cloning.h"
#include "llvm-pass/ir/Compat.h"

extern "C" {
#include "analysis/sequences.h"
}

using namespace llvm;

namespace cobra {

// Builds of one function may have been cut differently, and then their ids differ too.
static SmallVector<const cobra_record *> recordsWithRuns(ArrayRef<const cobra_record *> Exact) {
    auto CutsOf = [](const cobra_record *Record) {
        return ArrayRef(Record->function->cut, cobra_graph_edge_count(&Record->function->graph));
    };
    SmallVector<const cobra_record *> Found;
    for (const cobra_record *Record : Exact)
        if (Record->function->run_length > 1 &&
            (Found.empty() || CutsOf(Found[0]) == CutsOf(Record)))
            Found.push_back(Record);
    return Found;
}

static std::vector<Way> decode(const Shape &Form, cobra_numbering &Numbering, uint32_t Id) {
    cobra_path Path = cobra_numbering_decode(&Numbering, Id);
    std::vector<Way> Steps;
    uint32_t Node = Path.first_node;
    for (uint32_t Edge : ArrayRef(Path.edges, Path.edge_count))
        Steps.emplace_back(Form.Blocks[std::exchange(Node, Form.Target[Edge])],
                           Form.SuccessorIndex[Edge]);
    return Steps;
}

CountedRuns::CountedRuns(const Evidence &Given) {
    SmallVector<const cobra_record *> Records = recordsWithRuns(Given.Exact);
    if (Records.empty())
        return;
    const cobra_function &Counted = *Records[0]->function;
    Owned<cobra_numbering> Numbering(must(cobra_numbering_new, &Counted.graph, Counted.cut),
                                     cobra_numbering_free);
    std::optional<Scrambler> Noise = Scrambler::of(Given.Form.F);
    cobra_sequences Found;
    cobra_error Error;
    // Runs past the reader's limit only go unused.
    bool IsRead = cobra_sequences_find(&Found, Records.data(), Records.size(), &Error);
    for (const cobra_sequence_count &Item : ArrayRef(Found.items, IsRead ? Found.count : 0)) {
        ArrayRef Ids(Item.paths.ids, Item.paths.length);
        if (Ids.size() < 2)
            continue;
        Counts[Ids] = double(Noise ? Noise->count() + 1 : Item.count);
        Longest = std::max(Longest, Ids.size());
        for (uint32_t Id : Ids)
            if (!Steps.count(Id))
                Steps[Id] = decode(Given.Form, *Numbering, Id);
    }
    cobra_sequences_clear(&Found);
}

// Runs with one beginning are adjacent, so each lookup skips all that go on from the last one
// found.
SmallVector<std::pair<uint32_t, double>> CountedRuns::after(const Run &Before) const {
    SmallVector<std::pair<uint32_t, double>> Found;
    Run Least = Before;
    Least.push_back(0);
    for (auto Next = Counts.lower_bound(Least);
         Next != Counts.end() && ArrayRef(Next->first).take_front(Before.size()).equals(Before);
         Next = Counts.lower_bound(Least)) {
        uint32_t Id = Next->first[Before.size()];
        if (Next->first.size() == Least.size())
            Found.emplace_back(Id, Next->second);
        Least.back() = Id + 1;
    }
    return Found;
}

std::vector<Way> retrace(ArrayRef<Way> Counted) {
    std::vector<Way> Now;
    for (Way Step : Counted) {
        BasicBlock *Block = Now.empty() ? Step.first : targetOf(Now.back());
        if (Step.second >= Block->getTerminator()->getNumSuccessors())
            return {};
        Now.emplace_back(Block, Step.second);
    }
    return Now;
}

BasicBlock *copyTarget(Way Entry) {
    cloneForEdge(Entry, targetOf(Entry), [](Way) { return true; });
    return targetOf(Entry);
}

} // namespace cobra
