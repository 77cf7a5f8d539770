// Works out how to compute, in one iteration of a loop, the address that a later one will use.
//
// The address itself may be a guess, since a prefetch cannot fault. A load on the way to it needs
// one of two proofs:
// - Certain: the later iteration is sure to come, and to load from just this address.
// - Bounded: every iteration makes this load, and the later one lies within the loop's bound, so
//   the program could read it. Since it may yet throw, or free the array, the address is also kept
//   within a page that this iteration has just read. What such a load gives is only a guess.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_LOOKAHEADSLICE_H
#define COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_LOOKAHEADSLICE_H

#include "llvm-pass/transforms/prefetch/Certainty.h"

#include <map>

namespace cobra {

constexpr double Scattered = std::numeric_limits<double>::infinity();

// How to foresee one value.
struct Forecast {
    enum Method { Unknown, Keep, Advance, Follow, Compute, LoadCertain, LoadBounded };
    enum Likeness { Guess, Rounded, Exact }; // fast arithmetic rounds at will

    Method How = Unknown;
    const char *WhyNot = "its address depends on the iteration before";
    Likeness Like = Guess; // to what the program will compute
    double Stride = 0;     // its change in one iteration, roughly; or Scattered
    unsigned Depth = 0;    // scattered loads that lead to it, one after another

    llvm::SmallVector<llvm::Value *, 2> Inputs;
    Conditions Guards;                  // of a certain load; they are among the inputs
    const llvm::SCEV *Step = nullptr;   // of a counter that advances
    llvm::Instruction *After = nullptr; // the last one that this iteration must have run first

    // The earliest instruction before which it can be carried out.
    llvm::Instruction *firstPlaceIn(const llvm::Loop &L) const {
        return After ? After->getNextNode() : &*L.getHeader()->getFirstInsertionPt();
    }

    explicit operator bool() const { return How != Unknown; }
};

class LookAheadSlice;

// Where looking ahead must stop. With none of these, it makes no load.
struct Horizon {
    const llvm::SCEV *Repeats = nullptr; // from certainRepeats; only with it is a load certain
    std::optional<EndTest> Test;
    // For the rows of a sparse matrix: the test's limit is that of a later row, which is what the
    // outer loop foresees of `RowEnd`.
    LookAheadSlice *Outer = nullptr;
    llvm::Value *RowEnd = nullptr;
};

class LookAheadSlice {
public:
    LookAheadSlice(const llvm::Loop &L, Horizon End, const LoopAnalyses &Around)
        : L(L), End(End), Around(Around) {}

    // The same, and no other, for as long as this object lives.
    const Forecast &of(llvm::Value *V);

    // All that goes into a value that can be foreseen, itself included.
    llvm::SmallVector<llvm::Value *> sliceOf(llvm::Value *V);

    // Why the value's forecast cannot be carried out just after its `After`; or null.
    const char *obstacleTo(llvm::Value *V);

    const llvm::Loop &L;
    const Horizon End;

private:
    Forecast derive(Forecast::Method How, llvm::ArrayRef<llvm::Value *> Inputs);
    Forecast keep(llvm::Instruction &I, bool IsExact);
    Forecast guess(llvm::Value *Likely);
    Forecast ofHeaderPhi(llvm::PHINode &Phi);
    Forecast ofPhi(llvm::PHINode &Phi);
    Forecast ofCertainLoad(llvm::LoadInst &Load);
    Forecast ofBoundedLoad(llvm::LoadInst &Load);
    Forecast ofLoad(llvm::LoadInst &Load);
    Forecast ofOperation(llvm::Instruction &I);
    double strideOf(llvm::Instruction &I);
    bool onlyCarriesSteadyValues(llvm::PHINode &Phi);
    bool alwaysRuns(const llvm::Instruction &I) const;
    bool isOwn(const llvm::Instruction &I) const;

    const LoopAnalyses &Around;
    std::map<llvm::Value *, Forecast> Known;
    unsigned Nesting = 0;
};

} // namespace cobra

#endif
