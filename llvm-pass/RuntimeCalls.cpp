#include "llvm-pass/RuntimeCalls.h"

#include "llvm-pass/CApi.h"
#include "llvm-pass/Compat.h"
#include "runtime/core/bursts.h"

#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cobra {

constexpr StringLiteral PendingUnitName = "cobra.unit.pending";

// Before every constructor of the program, so that any of them may fork.
constexpr int ConstructorPriority = 0;

static GlobalVariable *defineGlobal(Module &M, Constant *Value, bool IsConstant, StringRef Name) {
    auto *Global = new GlobalVariable(M, Value->getType(), IsConstant, GlobalValue::InternalLinkage,
                                      Value, Name);
    Global->setAlignment(Align(alignof(uint64_t)));
    GlobalValue::SanitizerMetadata Untouched;
    Untouched.NoAddress = Untouched.NoHWAddress = true;
    Global->setSanitizerMetadata(Untouched);
    return Global;
}

void defineUnit(Module &M, ArrayRef<uint8_t> Description, const Options &Given) {
    LLVMContext &Context = M.getContext();
    auto Word = [&](uint64_t Value) { return ConstantInt::get(Type::getInt64Ty(Context), Value); };
    auto Text = [&](StringRef Value, StringRef Name) {
        return defineGlobal(M, ConstantDataArray::getString(Context, Value), true, Name);
    };
    Constant *Fields[] = {
        defineGlobal(M, ConstantDataArray::get(Context, Description), true, "cobra.description"),
        Text(Given.Folder, "cobra.folder"),
        Word(0),
        Word(0),
        Word(Given.WantsMonitor ? COBRA_UNIT_WANTS_MONITOR : 0),
        Text(Given.WantsMonitor ? Given.Monitor : "", "cobra.monitor")};
    static_assert(sizeof(cobra_unit_descriptor) == sizeof Fields);
    GlobalVariable *Unit = defineGlobal(M, ConstantStruct::getAnon(Fields), false, PendingUnitName);
    Unit->setSection(COBRA_SPELL(COBRA_UNIT_SECTION));
    appendToUsed(M, Unit);
}

bool awaitsRuntime(const Module &M) {
    return M.getNamedGlobal(PendingUnitName);
}

// The first touch of dynamic TLS may call malloc, so an allocator must do without. Other libraries
// must not take static TLS: it runs out after some two hundred.
static bool needsStaticTls(const Module &M) {
    const Function *Allocator = M.getFunction("malloc");
    return (Allocator && !Allocator->isDeclarationForLinker()) ||
           any_of(M.globals(), [](const GlobalVariable &Global) {
               return Global.getThreadLocalMode() == GlobalValue::InitialExecTLSModel;
           });
}

static Function *declareRuntime(Module &M, StringRef Name, Type *Result, ArrayRef<Type *> Types) {
    Function *New = Function::Create(FunctionType::get(Result, Types, false),
                                     GlobalValue::ExternalLinkage, Name, M);
    New->setVisibility(GlobalValue::HiddenVisibility);
    New->addFnAttr(Attribute::NoUnwind);
    return New;
}

// What a resolver calls in this file has no probes, but what it calls in another may.
static void prepareResolvers(Module &M) {
    Function *Prepare = nullptr;
    SmallPtrSet<Function *, 4> Done;
    for (GlobalIFunc &IFunc : M.ifuncs()) {
        Function *Resolver = IFunc.getResolverFunction();
        if (!Resolver || Resolver->isDeclaration() || !Done.insert(Resolver).second)
            continue;
        IRBuilder<> Builder(&*Resolver->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
        if (!Prepare)
            Prepare =
                declareRuntime(M, COBRA_SPELL(COBRA_BEFORE_RESOLVER), Builder.getVoidTy(), {});
        Builder.CreateCall(Prepare);
    }
}

RuntimeCalls::RuntimeCalls(Module &M) : M(M) {
    IRBuilder<> Types(M.getContext());
    auto *StateType = ArrayType::get(Types.getInt8Ty(), sizeof(cobra_thread_state));
    State = defineGlobal(M, Constant::getNullValue(StateType), false, "cobra.state");
    State->setThreadLocalMode(needsStaticTls(M) ? GlobalValue::InitialExecTLSModel
                                                : GlobalValue::GeneralDynamicTLSModel);
    GlobalVariable *Unit = M.getNamedGlobal(PendingUnitName);
    Unit->setName("cobra.unit");
    Type *Void = Types.getVoidTy(), *Pointer = Types.getPtrTy(), *Table = Types.getInt32Ty();
    Attach = defineThunk("cobra.attach", COBRA_SPELL(COBRA_ATTACH), Pointer, {}, Unit);
    Poll = defineThunk("cobra.poll", COBRA_SPELL(COBRA_PLAN_BURST), Void, {Pointer}, Unit);
    SampleValue = defineThunk("cobra.record.value", COBRA_SPELL(COBRA_SAMPLE_VALUE), Void,
                              {Table, Types.getInt64Ty()}, nullptr);
    SampleTarget = defineThunk("cobra.record.target", COBRA_SPELL(COBRA_SAMPLE_TARGET), Void,
                               {Table, Pointer}, nullptr);
    prepareResolvers(M);
    appendToGlobalCtors(M, declareRuntime(M, COBRA_SPELL(COBRA_START), Void, {}),
                        ConstructorPriority);
}

Value *RuntimeCalls::stateField(IRBuilder<> &Builder, size_t Offset) const {
    Value *Start = Builder.CreateThreadLocalAddress(State);
    return Offset ? Builder.CreateConstInBoundsGEP1_64(Builder.getInt8Ty(), Start, Offset) : Start;
}

LoadInst *RuntimeCalls::loadState(IRBuilder<> &Builder, Type *Type, size_t Offset) const {
    LoadInst *Load = Builder.CreateLoad(Type, stateField(Builder, Offset));
    setNoSanitizeMetadata(Load);
    return Load;
}

// The callee takes the unit, if one is given, then the state, then the thunk's parameters.
Function *RuntimeCalls::defineThunk(StringRef Name, StringRef Callee, Type *Result,
                                    ArrayRef<Type *> Parameters, Value *Unit) {
    Function *Thunk = Function::createWithDefaultAttr(FunctionType::get(Result, Parameters, false),
                                                      GlobalValue::InternalLinkage, 0, Name, &M);
    Thunk->setCallingConv(preservingConvention(*Result));
    for (auto Kind :
         {Attribute::NoInline, Attribute::NoUnwind, Attribute::Cold, Attribute::NoProfile,
          Attribute::DisableSanitizerInstrumentation, Attribute::NoSanitizeCoverage})
        Thunk->addFnAttr(Kind);
    IRBuilder<> Builder(BasicBlock::Create(M.getContext(), "", Thunk));
    SmallVector<Value *> Arguments;
    if (Unit)
        Arguments.push_back(Unit);
    Arguments.push_back(stateField(Builder, 0));
    append_range(Arguments, make_pointer_range(Thunk->args()));
    auto Types = map_to_vector(Arguments, [](Value *Argument) { return Argument->getType(); });
    CallInst *Call = Builder.CreateCall(declareRuntime(M, Callee, Result, Types), Arguments);
    Call->setTailCallKind(CallInst::TCK_NoTail);
    Builder.CreateRet(Result->isVoidTy() ? nullptr : Call);
    return Thunk;
}

void RuntimeCalls::dropUnused() {
    for (Function *Thunk : {Attach, Poll, SampleValue, SampleTarget})
        if (Thunk->use_empty())
            Thunk->eraseFromParent();
}

} // namespace cobra
