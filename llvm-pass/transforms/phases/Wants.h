// What code a stretch of training wants for a function, coarsely enough that noise does not count.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_PHASES_WANTS_H
#define COBRA_LLVM_PASS_TRANSFORMS_PHASES_WANTS_H

#include "llvm-pass/feedback/Evidence.h"

namespace cobra {

enum class Matter { Branch, Miss, Value };

struct Want {
    const llvm::Instruction *At;
    Matter About;
    double Executions;
    // A bit for each treatment that would do. Two wants conflict if they share none.
    uint64_t Treatments;
    llvm::Value *Operand = nullptr; // of a value
};

std::vector<Want> wantsOf(const Evidence &Given);

} // namespace cobra

#endif
