#include "llvm-pass/transforms/selects/Hammock.h"

#include "llvm-pass/ir/CApi.h"
#include "llvm-pass/ir/Legality.h"
#include "llvm-pass/transforms/selects/Dependence.h"

#include "llvm/IR/ProfDataUtils.h"

using namespace llvm;

namespace cobra {

static BasicBlock *armEnd(BasicBlock *Arm) {
    auto *Jump = dyn_cast<BranchInst>(Arm->getTerminator());
    bool IsArm = Jump && Jump->isUnconditional() && Arm->getSinglePredecessor() &&
                 !Arm->hasAddressTaken() && !isa<PHINode>(Arm->front());
    return IsArm ? Jump->getSuccessor(0) : nullptr;
}

std::optional<Hammock> hammockAt(BranchInst &Branch) {
    BasicBlock *Then = Branch.getSuccessor(0), *Else = Branch.getSuccessor(1);
    if (armEnd(Then) == Else)
        return Hammock{&Branch, {Then, nullptr}, Else};
    if (armEnd(Else) == Then)
        return Hammock{&Branch, {nullptr, Else}, Then};
    if (armEnd(Then) && armEnd(Then) == armEnd(Else))
        return Hammock{&Branch, {Then, Else}, armEnd(Then)};
    return std::nullopt;
}

bool Hammock::mayRaiseFpException() const {
    return any_of(Arms, [](const BasicBlock *Arm) {
        return Arm && any_of(*Arm, cobra::mayRaiseFpException);
    });
}

bool selectsWouldSlowLoop(const Hammock &Fork, double MispredictionRate) {
    uint64_t Weights[2] = {1, 1};
    extractBranchWeights(*Fork.Branch, Weights[0], Weights[1]);
    double Selecting = 0, Branching = 0, All = double(Weights[0] + Weights[1] + 1);
    for (PHINode &Phi : Fork.Join->phis()) {
        double Mean = 0;
        for (int Side : {0, 1}) {
            double Cycles = Fork.Arms[Side] ? carriedCycles(Phi, *Fork.Arms[Side]) : 0;
            Selecting = std::max(Selecting, Cycles);
            Mean += Cycles * double(Weights[Side]) / All;
        }
        Branching = std::max(Branching, Mean);
    }
    return Selecting > Branching + COBRA_MISPREDICTION_CYCLES * MispredictionRate;
}

} // namespace cobra
