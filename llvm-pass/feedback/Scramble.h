// For tests: makes a profile as wrong as it can be, which may cost time but never correctness.
#ifndef COBRA_LLVM_PASS_FEEDBACK_SCRAMBLE_H
#define COBRA_LLVM_PASS_FEEDBACK_SCRAMBLE_H

#include "llvm-pass/feedback/Counts.h"

#include "llvm/IR/Function.h"

#include <optional>
#include <random>

namespace cobra {

class Scrambler {
public:
    // Nothing, unless -cobra-scramble gives a seed.
    static std::optional<Scrambler> of(const llvm::Function &F);

    // Of any magnitude, and now and then zero.
    uint64_t count();
    void scramble(Counts &Known);

private:
    explicit Scrambler(uint64_t Seed) : Random(Seed) {}

    std::mt19937_64 Random;
};

} // namespace cobra

#endif
