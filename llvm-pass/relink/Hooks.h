// The passes of -fcobra-adaptive, and those that compile a version for a running program.
#ifndef COBRA_LLVM_PASS_RELINK_HOOKS_H
#define COBRA_LLVM_PASS_RELINK_HOOKS_H

namespace llvm {
class PassBuilder;
}

namespace cobra {

bool isAdaptive();

// Whether this compiles a version for a running program.
bool isVersion();

// After all other passes of COBRA's, as these take their results.
void registerAdaptive(llvm::PassBuilder &Builder);

} // namespace cobra

#endif
