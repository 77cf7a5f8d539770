// Specialises hot code on the values that ValueNotes.h left on it: whole loops where it can, and
// else single operations. It runs once inlining is over, and before the vectoriser.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_VALUES_VALUES_H
#define COBRA_LLVM_PASS_TRANSFORMS_VALUES_VALUES_H

namespace llvm {
class PassBuilder;
}

namespace cobra {

void registerValues(llvm::PassBuilder &Builder);

} // namespace cobra

#endif
