// Groups the phases that want the same code for a region.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PHASES_CLUSTERS_H
#define COBRA_LLVM_PASS_TRANSFORMS_PHASES_CLUSTERS_H

#include "llvm-pass/transforms/phases/Wants.h"

#include <set>

namespace cobra {

// What one phase asks of a region.
struct Demand {
    uint32_t Phase;
    double Work;
    std::vector<Want> Wants;
};

struct Clusters {
    explicit Clusters(std::vector<Demand> Demands);

    // What the groups differ in: "branches, misses".
    std::string reason() const;

    struct Group {
        llvm::SmallVector<uint32_t> Phases;
        double Share; // of the region's work
    };
    std::vector<Group> Groups; // largest first
    llvm::SmallPtrSet<const llvm::Instruction *, 8> Disputed;
    std::set<Matter> Matters;
};

} // namespace cobra

#endif
