// Gives a loop a copy for each hot value of an operand that it does not change. A test before the
// loop picks the copy, in which the operand is a constant and a callback is inlined.
#ifndef COBRA_LLVM_PASS_OPTIMISE_VALUES_VALUELOOPS_H
#define COBRA_LLVM_PASS_OPTIMISE_VALUES_VALUELOOPS_H

#include "llvm-pass/optimise/values/ValueNotes.h"

namespace cobra {

// `Executions` are those of the site, and `Budget` the instructions that may still be added.
// Returns null, with all analyses of the function invalidated, or why nothing was changed.
const char *copyLoopByValue(const ValueSite &Site, double Executions, unsigned &Budget,
                            llvm::FunctionAnalysisManager &Analyses);

} // namespace cobra

#endif
