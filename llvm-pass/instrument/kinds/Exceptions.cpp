#include "llvm-pass/instrument/kinds/Exceptions.h"

#include "llvm-pass/instrument/kinds/KindProbes.h"

using namespace llvm;

namespace cobra {

// That of the function's own text: for inlined code, the call's.
static uint32_t ownLine(const Instruction &I) {
    const DILocation *Location = I.getDebugLoc();
    while (Location && Location->getInlinedAt())
        Location = Location->getInlinedAt();
    return Location ? Location->getLine() % COBRA_PLACE_CATCHES : 0;
}

void insertExceptionProbes(const Shape &Form, function_ref<Value *()> Root) {
    IRBuilder<> Builder(Form.F.getContext());
    for (uint32_t Node : Form.nodes()) {
        SmallVector<CallBase *> Calls;
        for (Instruction &I : *Form.Blocks[Node])
            if (auto *Call = dyn_cast<CallBase>(&I))
                Calls.push_back(Call);
        for (CallBase *Call : Calls) {
            auto Note = [&](Value *Exception, cobra_unwind_step Step) {
                Value *Place = Builder.CreateAdd(Root(), Builder.getInt64(ownLine(*Call)));
                emitKindProbe(Builder, KindProbe::Unwind,
                              {Exception, Place, Builder.getInt32(Step)});
            };
            StringRef Callee = Call->getCalledOperand()->getName();
            Builder.SetInsertPoint(Call);
            if (Callee == "__cxa_throw" || Callee == "__cxa_rethrow")
                Note(Constant::getNullValue(Builder.getPtrTy()), COBRA_UNWIND_THROWS);
            else if (Callee == "__cxa_begin_catch")
                Note(Call->getArgOperand(0), COBRA_UNWIND_CATCHES);
            auto *Invoke = dyn_cast<InvokeInst>(Call);
            if (LandingPadInst *Pad = Invoke ? Invoke->getLandingPadInst() : nullptr) {
                Builder.SetInsertPoint(Pad->getNextNode());
                Note(Builder.CreateExtractValue(Pad, 0), COBRA_UNWIND_PASSES);
            }
        }
    }
}

} // namespace cobra
