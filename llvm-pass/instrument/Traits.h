// Finds what a function's code is likely to cost; see profile/units/traits.h.
#ifndef COBRA_LLVM_PASS_INSTRUMENT_TRAITS_H
#define COBRA_LLVM_PASS_INSTRUMENT_TRAITS_H

#include "llvm-pass/shape/Points.h"

#include "llvm/Analysis/LoopInfo.h"

namespace cobra {

struct Traits {
    std::vector<cobra_block_traits> Blocks;    // by node
    std::vector<cobra_access_traits> Accesses; // as in `Points`
};

Traits findTraits(const Shape &Form, const Points &Marked, const llvm::LoopInfo &Loops);

} // namespace cobra

#endif
