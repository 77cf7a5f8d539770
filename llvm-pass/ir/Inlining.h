// Inlining by the profile: COBRA's own, and a check on LLVM's.
//
// Where inlining has a hazard (Legality.h), and in loops that training did not run, LLVM's inliner
// decides as it would with no profile.
#ifndef COBRA_LLVM_PASS_IR_INLINING_H
#define COBRA_LLVM_PASS_IR_INLINING_H

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/PassManager.h"

namespace cobra {

// Marks a call that is indirect in a build without a profile, which so would not inline it.
constexpr llvm::StringLiteral WasIndirect = "cobra-was-indirect";

// Marks a call that came with a function that was inlined early, before its own callees were. A
// plain build inlines those first, and might then have found the function too large.
constexpr llvm::StringLiteral WasMoved = "cobra-was-moved";

// Marks a function whose `inlinehint` comes from the profile, and not from the source.
constexpr llvm::StringLiteral HintedByProfile = "cobra-hinted";

// Why an indirect call that is known to reach `Callee` may not be replaced by its body; or null.
const char *whyNotInline(llvm::CallBase &Call, llvm::Function &Callee,
                         llvm::FunctionAnalysisManager &Analyses);

// Does nothing if whyNotInline objects.
void inlineCall(llvm::CallBase &Call, llvm::FunctionAnalysisManager &Analyses);

void registerInlineAdvisor(llvm::ModuleAnalysisManager &Analyses);

// Leaves attributes that keep LTO's inliner, which has no such advisor, from the same hazards.
void restrainLinkTimeInlining(llvm::Module &M);

} // namespace cobra

#endif
