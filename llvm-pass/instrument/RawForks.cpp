#include "llvm-pass/instrument/RawForks.h"

#include "llvm-pass/instrument/probes/RuntimeCalls.h"
#include "runtime/core/raw_forks.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace cobra {

// clone and fork on x86-64, clone on AArch64, and clone3. A needless announcement does nothing.
constexpr uint64_t ForkingSystemCalls[] = {56, 57, 220, 435};

constexpr unsigned CloneFixedParameters = 4, CloneParameters = 7;

static SmallVector<CallInst *> callsOf(Module &M, StringRef Name) {
    SmallVector<CallInst *> Calls;
    Function *Callee = M.getFunction(Name);
    if (!Callee || !Callee->isDeclaration())
        return Calls;
    for (Use &Next : Callee->uses()) {
        auto *Call = dyn_cast<CallInst>(Next.getUser());
        if (Call && Call->isCallee(&Next) && !Call->isMustTailCall())
            Calls.push_back(Call);
    }
    return Calls;
}

static CallInst *callDirectly(Instruction &Before, StringRef Name, Type *Result,
                              ArrayRef<Value *> Arguments) {
    SmallVector<Type *> Types;
    for (Value *Argument : Arguments)
        Types.push_back(Argument->getType());
    Function *Callee = declareRuntime(*Before.getModule(), Name, Result, Types);
    return IRBuilder<>(&Before).CreateCall(Callee, Arguments);
}

static void announceAfter(CallInst &Fork) {
    callDirectly(*Fork.getNextNode(), COBRA_SPELL(COBRA_AFTER_FORK),
                 Type::getVoidTy(Fork.getContext()), {});
}

static bool mayFork(const CallInst &SystemCall) {
    auto *Number =
        SystemCall.arg_empty() ? nullptr : dyn_cast<ConstantInt>(SystemCall.getOperand(0));
    return !Number || is_contained(ForkingSystemCalls, Number->getLimitedValue());
}

// A program may have a function of its own with so plain a name.
static bool isLibcClone(const CallInst &Call) {
    IRBuilder<> Types(Call.getContext());
    Type *Pointer = Types.getPtrTy(), *Int = Types.getInt32Ty();
    Type *Fixed[CloneFixedParameters] = {Pointer, Pointer, Int, Pointer};
    return Call.getFunctionType() == FunctionType::get(Int, Fixed, true) &&
           Call.arg_size() <= CloneParameters;
}

static void cloneThroughRuntime(CallInst &Call) {
    SmallVector<Value *> Arguments = {Call.getCalledOperand()};
    append_range(Arguments, Call.args());
    Arguments.resize(1 + CloneParameters, Constant::getNullValue(Arguments[0]->getType()));
    Call.replaceAllUsesWith(
        callDirectly(Call, COBRA_SPELL(COBRA_CLONE), Call.getType(), Arguments));
    Call.eraseFromParent();
}

void announceRawForks(Module &M) {
    for (CallInst *Call : callsOf(M, "_Fork"))
        announceAfter(*Call);
    for (CallInst *Call : callsOf(M, "syscall"))
        if (mayFork(*Call))
            announceAfter(*Call);
    for (CallInst *Call : callsOf(M, "clone"))
        if (isLibcClone(*Call))
            cloneThroughRuntime(*Call);
}

} // namespace cobra
