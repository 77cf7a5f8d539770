#include "llvm-pass/shape/Resolvers.h"

#include "llvm-pass/ir/Cloning.h"
#include "llvm-pass/ir/Instructions.h"
#include "llvm-pass/ir/Legality.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace cobra {

static Function *copyIfSafe(Function &F) {
    if (F.isInterposable() || !canCloneFunction(F))
        return &F;
    return cloneFunction(F, F.getName() + ".uncounted");
}

SetVector<Function *> isolateResolvers(Module &M) {
    SetVector<Function *> Early;
    for (GlobalIFunc &IFunc : M.ifuncs())
        if (Function *Resolver = IFunc.getResolverFunction())
            Early.insert(Resolver);
    DenseMap<Function *, Function *> Copies;
    for (size_t Next = 0; Next < Early.size(); Next++) {
        for (Instruction &I : instructions(*Early[Next])) {
            auto *Call = dyn_cast<CallBase>(&I);
            Function *Callee = Call ? Call->getCalledFunction() : nullptr;
            if (!Callee || Callee->isDeclaration() || Early.contains(Callee))
                continue;
            Function *&Copy = Copies[Callee];
            if (!Copy)
                Copy = copyIfSafe(*Callee);
            Call->setCalledFunction(Copy);
            Early.insert(Copy);
        }
    }
    return Early;
}

} // namespace cobra
