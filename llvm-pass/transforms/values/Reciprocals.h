// Divides by a divisor that a loop does not change through its reciprocal, which is computed once
// before the loop. It needs no sampled value, so it also serves divisors that training never met.
//
//     for (...)                 usable = d can trap ? 1 : d;  m = ~0 / usable;
//         q = n / d;     =>     for (...)
//                                   q = d == usable ? mulhi(m, n), corrected : n / d;
//
// The test keeps the traps of the real division, and covers a divisor that is changed after all.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_VALUES_RECIPROCALS_H
#define COBRA_LLVM_PASS_TRANSFORMS_VALUES_RECIPROCALS_H

#include "llvm-pass/transforms/CostModel.h"

namespace cobra {

// Whether it is a division that this could replace.
bool hasVariableDivisor(const llvm::Instruction &I);

void useReciprocals(CostModel &Model);

} // namespace cobra

#endif
