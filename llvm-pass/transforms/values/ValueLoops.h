// Gives a loop a copy for each hot value of an operand that it does not change. A test before the
// loop picks the copy, in which the operand is a constant and a callback is inlined.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_VALUES_VALUELOOPS_H
#define COBRA_LLVM_PASS_TRANSFORMS_VALUES_VALUELOOPS_H

#include "llvm-pass/transforms/values/ValueNotes.h"

#include "llvm/IR/ValueMap.h"

namespace cobra {

// What is carried from one loop of a function to the next.
struct CopyState {
    unsigned Budget = 2000; // instructions that may still be added
    llvm::ValueMap<const llvm::Value *, bool>
        Untestable; // sites for which no overlap test was found
};

// `Executions` are those of the site.
// Returns null, with all analyses of the function invalidated, or why nothing was changed.
const char *copyLoopByValue(const ValueSite &Site, double Executions, CopyState &State,
                            llvm::FunctionAnalysisManager &Analyses);

} // namespace cobra

#endif
