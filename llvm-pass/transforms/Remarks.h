// Which transforms run, and how each tells the user what it did and did not do.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_REMARKS_H
#define COBRA_LLVM_PASS_TRANSFORMS_REMARKS_H

#include "llvm/ADT/Twine.h"
#include "llvm/IR/Instruction.h"

namespace cobra {

// The values of -fcobra-disable, which Policy.cpp and the wrapper's table of flags spell out.
// Phases is not among them, since -fcobra-phases turns it on.
enum class Transform {
    Paths,
    Selects,
    Trips,
    Dispatch,
    Runs,
    Values,
    Prefetch,
    Coherence,
    Layout,
    Phases
};

bool isOn(Transform Kind);

// For tests: a transform fires wherever it is legal, whatever it gains.
bool isEager();

// Remarks under -Rpass=cobra and -Rpass-missed=cobra. Each starts with the transform's name.
void reportDone(Transform Kind, const llvm::Instruction &Place, const llvm::Twine &What);
void reportMissed(Transform Kind, const llvm::Instruction &Place, const llvm::Twine &WhyNot);

} // namespace cobra

#endif
