// -fcobra-phases. A version of a loop is made by copying its whole function while that still has
// the shape that was counted, giving the copy the evidence of some phases, and taking the loop out
// of it. So a version gets whatever the other transforms make of that evidence.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PHASES_VERSIONS_H
#define COBRA_LLVM_PASS_TRANSFORMS_PHASES_VERSIONS_H

#include "llvm-pass/feedback/Annotate.h"
#include "llvm-pass/transforms/phases/Regions.h"
#include "llvm-pass/transforms/phases/Wants.h"

namespace cobra {

class PhaseVersions {
public:
    // Plans the regions and copies their callees, so no function may have been annotated yet.
    PhaseVersions(const PreparedModule &Prepared, const WeightContext &Context,
                  llvm::FunctionAnalysisManager &Analyses);

    // Calls `AnnotateGeneral`, and gives the function's regions their versions.
    void annotate(const Shape &Form, llvm::function_ref<void()> AnnotateGeneral);

private:
    struct Pending;

    const Stretch &stretchOf(const PlannedVersion &Version);
    void weigh(llvm::Function &Copy, const Shape &Original, const PlannedVersion &Version);
    void copyCallees(const PlannedRegion &Region, unsigned Number);
    Pending copyLoop(const Shape &Form, const PlannedRegion &Region);
    void install(llvm::Function &F, llvm::ArrayRef<Pending> Copied);

    const WeightContext &Context;
    llvm::FunctionAnalysisManager &Analyses;
    llvm::DenseMap<const llvm::Function *, uint32_t> BodyHashes;
    std::vector<PlannedRegion> Regions;
    std::map<llvm::SmallVector<uint32_t>, Stretch> Stretches; // by their phases
    std::map<const PlannedVersion *, llvm::DenseMap<llvm::Function *, llvm::Function *>> Callees;
};

} // namespace cobra

#endif
