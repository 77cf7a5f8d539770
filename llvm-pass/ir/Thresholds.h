// The numbers by which transforms are judged. -fcobra-threshold sets them.
#ifndef COBRA_LLVM_PASS_IR_THRESHOLDS_H
#define COBRA_LLVM_PASS_IR_THRESHOLDS_H

namespace cobra {

enum Threshold {
#define THRESHOLD(Identifier, ...) Identifier,
#include "llvm-pass/ir/Thresholds.def"
};

double threshold(Threshold Which);

// For tests: every transform fires wherever it is legal. This replaces the judgement of what pays,
// and invents evidence where a transform needs some. It never changes what is legal.
bool isForcing();

} // namespace cobra

#endif
