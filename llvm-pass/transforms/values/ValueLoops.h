// Gives a loop a copy for each hot value of an operand that it does not change. A test before the
// loop picks the copy, in which the operand is a constant and a callback is inlined.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_VALUES_VALUELOOPS_H
#define COBRA_LLVM_PASS_TRANSFORMS_VALUES_VALUELOOPS_H

#include "llvm-pass/transforms/CostModel.h"
#include "llvm-pass/transforms/values/ValueNotes.h"

#include "llvm/IR/ValueMap.h"

namespace cobra {

// The sites of a function for which no overlap test was found.
using Untestable = llvm::ValueMap<const llvm::Value *, bool>;

// `Executions` are those of the site.
// Returns null, with all analyses of the function invalidated, or why nothing was changed.
const char *copyLoopByValue(const ValueSite &Site, double Executions, Untestable &Tried,
                            CostModel &Model);

} // namespace cobra

#endif
