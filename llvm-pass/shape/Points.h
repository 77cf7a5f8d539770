// Lets a sample of machine code be traced to a block or an access; see cobra_point_discriminator.
#ifndef COBRA_LLVM_PASS_SHAPE_POINTS_H
#define COBRA_LLVM_PASS_SHAPE_POINTS_H

#include "llvm-pass/shape/Shape.h"

namespace cobra {

class Points {
public:
    explicit Points(const Shape &Form);

    // The access that `I` is, or that may become one machine instruction with it; or
    // COBRA_NO_INDEX.
    uint32_t accessBehind(const llvm::Instruction &I) const { return latestAccess(I, true); }

    // The access that a block's branch waits for, whatever else uses it; or COBRA_NO_INDEX.
    uint32_t accessBehindBranch(const llvm::BasicBlock &Block) const {
        return latestAccess(*Block.getTerminator(), false);
    }

    // Writes each instruction's point into its debug location, which every optimisation keeps.
    void label(const cobra_function &Description) const;

    // A probe is born with its neighbour's location, but its time is not that access's.
    void labelProbes(const cobra_function &Description) const;

    std::vector<llvm::Instruction *> Accesses;
    std::vector<cobra_access> AccessInfo; // without locations

private:
    uint32_t latestAccess(const llvm::Instruction &I, bool MustFuse) const;

    const Shape &Form;
    llvm::DenseMap<const llvm::Value *, uint32_t> IndexOf;
};

} // namespace cobra

#endif
