#include "llvm-pass/Placeholders.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cobra {

constexpr StringLiteral Names[] = {"cobra.count", "cobra.sample.value", "cobra.sample.target"};

static Function *declare(Module &M, ProbeKind Kind, Type *Operand) {
    StringRef Name = Names[static_cast<int>(Kind)];
    if (Function *Known = M.getFunction(Name))
        return Known;
    LLVMContext &Context = M.getContext();
    auto *Signature =
        FunctionType::get(Type::getVoidTy(Context), {Type::getInt64Ty(Context), Operand}, false);
    Function *New = Function::Create(Signature, GlobalValue::ExternalLinkage, Name, M);
    for (auto Promise : {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoCallback,
                         Attribute::NoFree, Attribute::NoSync})
        New->addFnAttr(Promise);
    New->setOnlyAccessesInaccessibleMemory();
    // So the program is inlined much as its plain build is.
    New->addFnAttr("call-inline-cost", "0");
    return New;
}

void emitProbe(IRBuilder<> &Builder, ProbeKind Kind, Value *Index, Value *Operand) {
    Module &M = *Builder.GetInsertBlock()->getModule();
    Builder.CreateCall(declare(M, Kind, Operand->getType()), {Index, Operand});
}

std::optional<Probe> Probe::of(Instruction &I) {
    auto *Call = dyn_cast<CallInst>(&I);
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    const StringLiteral *Name = Callee ? find(Names, Callee->getName()) : std::end(Names);
    if (Name == std::end(Names))
        return std::nullopt;
    return Probe{Call, static_cast<ProbeKind>(Name - Names)};
}

SmallVector<Probe> probesOf(Function &F) {
    SmallVector<Probe> Probes;
    for (Instruction &I : instructions(F))
        if (std::optional<Probe> Found = Probe::of(I))
            Probes.push_back(*Found);
    return Probes;
}

void erasePlaceholders(Module &M) {
    for (StringRef Name : Names)
        if (Function *Placeholder = M.getFunction(Name))
            Placeholder->eraseFromParent();
}

} // namespace cobra
