#include "llvm-pass/transforms/phases/Clusters.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cobra {

// A phase with less of a region's work may have it only from a blurred boundary.
constexpr double LeastPhaseWork = 0.03;

// Each version costs a sample in every trial.
constexpr size_t MostGroups = 7;

// What all phases of a group would accept.
using Agreement = std::map<std::pair<const Instruction *, Matter>, uint64_t>;

static bool conflicts(const Agreement &Agreed, const Want &Wanted) {
    auto Found = Agreed.find({Wanted.At, Wanted.About});
    return Found != Agreed.end() && !(Found->second & Wanted.Treatments);
}

Clusters::Clusters(std::vector<Demand> Demands) {
    double All = 0;
    for (const Demand &Each : Demands)
        All += Each.Work;
    erase_if(Demands, [&](const Demand &Each) { return Each.Work <= LeastPhaseWork * All; });
    sort(Demands, [](const Demand &A, const Demand &B) {
        return std::tie(B.Work, A.Phase) < std::tie(A.Work, B.Phase);
    });
    std::vector<Agreement> Agreements;
    for (const Demand &Next : Demands) {
        auto Suits = [&](const Agreement &Agreed) {
            return none_of(Next.Wants, [&](const Want &Each) { return conflicts(Agreed, Each); });
        };
        size_t Index = find_if(Agreements, Suits) - Agreements.begin();
        if (Index == Agreements.size()) {
            for (const Want &Each : Next.Wants) {
                if (any_of(Agreements,
                           [&](const Agreement &Agreed) { return conflicts(Agreed, Each); })) {
                    Disputed.insert(Each.At);
                    Matters.insert(Each.About);
                }
            }
            Agreements.emplace_back();
            Groups.push_back({{}, 0});
        }
        for (const Want &Each : Next.Wants)
            Agreements[Index].try_emplace({Each.At, Each.About}, Each.Treatments).first->second &=
                Each.Treatments;
        Groups[Index].Phases.push_back(Next.Phase);
        Groups[Index].Share += Next.Work / All;
    }
    for (Group &Each : Groups)
        sort(Each.Phases);
    sort(Groups, [](const Group &A, const Group &B) {
        return std::tie(B.Share, A.Phases) < std::tie(A.Share, B.Phases);
    });
    Groups.resize(std::min(Groups.size(), MostGroups));
}

std::string Clusters::reason() const {
    constexpr StringLiteral Nouns[] = {"branches", "misses", "values"};
    SmallVector<StringRef> Words;
    for (Matter Each : Matters)
        Words.push_back(Nouns[static_cast<int>(Each)]);
    return join(Words, ", ");
}

} // namespace cobra
