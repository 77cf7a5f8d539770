// -fcobra-exceptions: notes each throw, each call that an exception leaves, and each catch.
#ifndef COBRA_LLVM_PASS_INSTRUMENT_KINDS_EXCEPTIONS_H
#define COBRA_LLVM_PASS_INSTRUMENT_KINDS_EXCEPTIONS_H

#include "llvm-pass/shape/Shape.h"

namespace cobra {

// Comes after the path probes, which give each invoke a landing pad of its own.
void insertExceptionProbes(const Shape &Form, llvm::function_ref<llvm::Value *()> Root);

} // namespace cobra

#endif
