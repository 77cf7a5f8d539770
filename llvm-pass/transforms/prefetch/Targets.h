// Chooses, for an access that stalls, the loop to look ahead in and how far; or says why there is
// none.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_TARGETS_H
#define COBRA_LLVM_PASS_TRANSFORMS_PREFETCH_TARGETS_H

#include "llvm-pass/transforms/prefetch/LookAheadSlice.h"
#include "llvm-pass/transforms/prefetch/StallNotes.h"

namespace cobra {

struct Target {
    const NotedStall *Stalled = nullptr;
    llvm::Value *Address = nullptr; // the note's, or that of a load on the way to it
    LookAheadSlice *Seen = nullptr; // null if there is no way
    const char *WhyNot = nullptr;
    llvm::Loop *Whole = nullptr; // the loop looked ahead in, or the one whose rows that walks
    double Gain = 0;             // nanoseconds, in an iteration
    double Distance = 0;         // iterations that hide one miss
    double Furthest = Scattered; // beyond which too much is lost at the end of a loop or page
    bool IsStrided = false;

    const Forecast &forecast() const { return Seen->of(Address); }
    bool isNoted() const { return Address == Stalled->Address; }
};

class TargetFinder {
public:
    explicit TargetFinder(const LoopAnalyses &Around) : Around(Around) {}

    // The result points into this object, and at the note.
    Target find(const NotedStall &Stalled);

    // The loads on the way to a target that may miss too. Their stalls can hide behind its own.
    std::vector<Target> stepsTo(const Target &Aim) const;

private:
    Horizon horizonOf(const llvm::Loop &L, bool RunsOn);
    LookAheadSlice &sliceFor(const llvm::Loop &L, bool RunsOn);
    Target inLoop(const NotedStall &Stalled, llvm::Loop &L, bool RunsOn);
    Target acrossRows(const NotedStall &Stalled, llvm::Loop &L);
    double iterationTime(const NotedStall &Stalled, const llvm::Loop &L) const;

    const LoopAnalyses &Around;
    std::map<std::pair<const llvm::Loop *, bool>, LookAheadSlice> Slices;
};

} // namespace cobra

#endif
