#include "llvm-pass/Instructions.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace cobra {

bool isMarker(const Instruction &I) {
    const auto *Call = dyn_cast<IntrinsicInst>(&I);
    return Call &&
           (Call->isAssumeLikeIntrinsic() || Call->getIntrinsicID() == Intrinsic::type_test ||
            Call->getIntrinsicID() == Intrinsic::public_type_test);
}

bool alwaysContinues(const Instruction &I) {
    if (isMarker(I) || isa<PHINode, BranchInst, SwitchInst, ReturnInst, LandingPadInst>(I))
        return true;
    if (const auto *Variable = dyn_cast<AllocaInst>(&I))
        return Variable->isStaticAlloca();
    if (const Value *Address = getLoadStorePointerOperand(&I)) {
        const Value *Object = Address->stripInBoundsConstantOffsets();
        if (isa<AllocaInst, GlobalVariable>(Object))
            return !I.isVolatile();
    }
    return isSafeToSpeculativelyExecute(&I);
}

bool isReentryPoint(const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    if (!Call)
        return false;
    switch (Call->getIntrinsicID()) {
    case Intrinsic::eh_sjlj_setjmp:
    case Intrinsic::coro_save: // from here on another thread may resume the coroutine
        return true;
    case Intrinsic::coro_suspend:
        return isa<ConstantTokenNone>(Call->getArgOperand(0));
    default:
        return Call->hasFnAttr(Attribute::ReturnsTwice) ||
               Call->getCalledOperand()->getName() == "swapcontext";
    }
}

bool hasFixedTargets(const Instruction &Terminator) {
    return isa<IndirectBrInst, CallBrInst>(Terminator);
}

Instruction &afterVariables(BasicBlock &Entry) {
    Instruction &First = *Entry.getFirstNonPHIOrDbgOrAlloca();
    for (Instruction &I : make_early_inc_range(make_range(First.getIterator(), Entry.end())))
        if (auto *Variable = dyn_cast<AllocaInst>(&I); Variable && Variable->isStaticAlloca())
            if (&I != &First)
                Variable->moveBefore(&First);
    return First;
}

} // namespace cobra
