#include "llvm-pass/Resolvers.h"

#include "llvm-pass/Instructions.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cobra {

static Function *copyIfSafe(Function &F) {
    if (F.isInterposable() || !canCopyBody(F) ||
        any_of(F, [](BasicBlock &Block) { return Block.hasAddressTaken(); }))
        return &F;
    ValueToValueMapTy Map;
    Function *Copy = CloneFunction(&F, Map);
    Copy->setName(F.getName() + ".uncounted");
    Copy->setLinkage(GlobalValue::InternalLinkage);
    Copy->setComdat(nullptr);
    return Copy;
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
