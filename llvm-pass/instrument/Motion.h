// How values move from one iteration of a loop to the next. Scalar evolution would cost more, and
// gives up on code that is not yet optimised: narrow indexes, masks, and bases that are loaded
// anew.
#ifndef COBRA_LLVM_PASS_INSTRUMENT_MOTION_H
#define COBRA_LLVM_PASS_INSTRUMENT_MOTION_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Instructions.h"

#include <optional>

namespace cobra {

struct Motion {
    // Each is less regular than those before. A listed value is loaded from a steady address.
    enum Kind { Still, Steady, Listed, Scattered, Chased } How = Still;
    double Step = 0;    // of a steady value; infinite if it is known only at run time
    double Offset = 0;  // the sum of the constants that were added to it
    bool Wraps = false; // a mask or a remainder brings it back to where it has been
};

class LoopMotions {
public:
    LoopMotions(const llvm::Loop &L, const llvm::DataLayout &Layout) : L(L), Layout(Layout) {}

    Motion of(const llvm::Value *V, unsigned Depth = 0);

    // What each iteration adds to a phi of the header, if that is all that happens to it.
    std::optional<double> stepOf(const llvm::PHINode &Phi);

    // Says, before any call of `of`, that the phi's next value waits for a load.
    void markChased(const llvm::PHINode &Phi) { Known[&Phi] = {Motion::Chased}; }

private:
    using Visited = llvm::SmallPtrSet<const llvm::Value *, 8>;

    std::optional<double> distance(const llvm::Value *V, const llvm::PHINode &From, Visited &Seen);
    Motion ofPhi(const llvm::PHINode &Phi, unsigned Depth);
    Motion ofAddress(const llvm::GetElementPtrInst &Address, unsigned Depth);
    Motion ofArithmetic(const llvm::BinaryOperator &I, unsigned Depth);
    Motion ofInstruction(const llvm::Instruction &I, unsigned Depth);

    const llvm::Loop &L;
    const llvm::DataLayout &Layout;
    llvm::DenseMap<const llvm::Value *, Motion> Known;
};

} // namespace cobra

#endif
