#ifndef COBRA_LLVM_PASS_FEEDBACK_CARRYOVER_H
#define COBRA_LLVM_PASS_FEEDBACK_CARRYOVER_H

#include "llvm-pass/feedback/Counts.h"
#include "llvm-pass/shape/Shape.h"

namespace cobra {

// Carries a function's counts over an edit. Unchanged blocks keep theirs, and the rest get the flow
// that fits them best. Returns nothing if too little of what ran is left to go by.
std::optional<Counts> carryOver(const cobra_function &Trained, const Counts &Old,
                                const Shape &Edited);

} // namespace cobra

#endif
