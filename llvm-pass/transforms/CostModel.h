// Says whether a transform pays: cycles saved over the whole of training, against instructions
// added. All transforms of a function draw on one budget for its growth.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_COSTMODEL_H
#define COBRA_LLVM_PASS_TRANSFORMS_COSTMODEL_H

#include "llvm-pass/ir/Thresholds.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/PassManager.h"

namespace cobra {

struct Evidence;

// It asks `Analyses` anew each time, so it may outlive changes to the function.
class CostModel {
public:
    CostModel(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);

    // Whether the function was trained, and is built for speed.
    bool applies() const { return F.hasProfileData() && !F.hasOptSize(); }

    // Executions in training; zero where it says nothing.
    double runs(const llvm::BasicBlock &Block) const;
    double entries(const llvm::Loop &L) const { return runs(*L.getHeader()) / tripCount(L); }
    // How often `Block` runs, for each time that `Unit` does.
    double runsPer(const llvm::BasicBlock *Block, const llvm::BasicBlock *Unit) const;
    double tripCount(const llvm::Loop &L) const;
    bool isHot(double Runs) const { return Runs >= threshold(MinHeat) * ProgramBranches; }

    // The innermost loop, from `L` outwards, in which so many executions repay work before it.
    llvm::Loop *firstLongLoop(llvm::Loop *L, double Executions) const;

    // In instructions, and the same with and without debug information.
    unsigned size(llvm::ArrayRef<llvm::BasicBlock *> Blocks) const;
    unsigned size() const;

    // The time that it takes when nothing waits for its result.
    double cycles(const llvm::Instruction &I) const;

    bool pays(double Cycles, double Size) const;
    bool fits(unsigned Size) const { return Size <= budget(); }
    void spend(unsigned Size);

    // Why a change is not made; or null, and then its size has been spent.
    const char *buy(double Cycles, unsigned Size);

    // For a loss that has no figure, such as a loop that might no longer be vectorised.
    static bool fears(bool MayLose) { return MayLose && !isForcing(); }

    llvm::Function &F;
    llvm::FunctionAnalysisManager &Analyses;

private:
    unsigned budget() const;

    double ProgramBranches; // the measure of the whole program's time
};

// Whether the function is hot, and its paths are those that were counted.
bool hasHotPaths(const Evidence &Given);

bool hasCalls(const llvm::Loop &L);
bool mayVectorise(const llvm::Loop &L);

} // namespace cobra

#endif
