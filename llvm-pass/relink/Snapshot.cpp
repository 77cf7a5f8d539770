#include "llvm-pass/relink/Snapshot.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Names.h"
#include "llvm-pass/relink/Layout.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cobra {

// Only the file's own code knows the way to its thread-local variables.
static void callAccessor(GlobalValue &Variable, Function &Accessor) {
    convertUsersOfConstantsToInstructions({&Variable});
    for (User *Next : to_vector(SetVector<User *>(Variable.user_begin(), Variable.user_end()))) {
        auto *I = cast<Instruction>(Next);
        auto *Call = dyn_cast<IntrinsicInst>(I);
        if (Call && Call->getIntrinsicID() == Intrinsic::threadlocal_address) {
            I->replaceAllUsesWith(IRBuilder<>(I).CreateCall(&Accessor));
            I->eraseFromParent();
        } else {
            Instruction &First = *I->getFunction()->getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
            I->replaceUsesOfWith(&Variable, IRBuilder<>(&First).CreateCall(&Accessor));
        }
    }
}

static void declareIFuncs(Module &Copy) {
    for (GlobalIFunc &IFunc : make_early_inc_range(Copy.ifuncs())) {
        Function *Plain = Function::Create(cast<FunctionType>(IFunc.getValueType()),
                                           GlobalValue::ExternalLinkage, "", Copy);
        Plain->takeName(&IFunc);
        IFunc.replaceAllUsesWith(Plain);
        IFunc.eraseFromParent();
    }
}

// What -fcobra-use has noted would outvote the live profile.
static void forgetTraining(Function &F) {
    for (auto Kind : {Attribute::Cold, Attribute::Hot, Attribute::InlineHint})
        F.removeFnAttr(Kind);
    for (Instruction &I : instructions(F))
        I.setMetadata(LLVMContext::MD_prof, nullptr);
}

static void keepOnlyCodeAndLines(Module &Copy) {
    if (Copy.getProfileSummary(/*IsCS=*/false))
        for_each(Copy, forgetTraining);
    Copy.setModuleInlineAsm("");
    for (NamedMDNode &List : make_early_inc_range(Copy.named_metadata()))
        if (List.getName() != "llvm.dbg.cu")
            List.eraseFromParent();
    for (GlobalObject &Object : Copy.global_objects()) {
        auto *F = dyn_cast<Function>(&Object);
        DISubprogram *Source = F && !F->isDeclaration() ? F->getSubprogram() : nullptr;
        Object.clearMetadata();
        Object.setComdat(nullptr);
        if (Source)
            F->setSubprogram(Source);
    }
    stripNonLineTableDebugInfo(Copy);
    Copy.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
}

static void listRegions(Module &Copy, const Contents &Wanted, ValueToValueMapTy &Map) {
    SmallPtrSet<const Value *, 32> Listed;
    auto Note = [&](const GlobalValue *Original) {
        auto *Symbol = cast<GlobalValue>(Map[Original]);
        if (Listed.insert(Symbol).second && Original->hasLocalLinkage())
            Symbol->setName(LocalPrefix + GlobalValue::dropLLVMManglingEscape(Original->getName()));
        return ValueAsMetadata::get(Symbol);
    };
    NamedMDNode *List = Copy.getOrInsertNamedMetadata(RegionList);
    for (const Contents::Region &Next : Wanted.Regions) {
        SmallVector<Metadata *> Items = {Note(Next.F)};
        append_range(Items, map_range(Next.References, Note));
        List->addOperand(MDNode::get(Copy.getContext(), Items));
    }
    for (GlobalValue &Symbol : make_early_inc_range(Copy.global_values())) {
        Symbol.removeDeadConstantUsers();
        if (Symbol.use_empty() && !Listed.contains(&Symbol))
            Symbol.eraseFromParent();
    }
}

std::string takeSnapshot(const Module &M, const Contents &Wanted) {
    SmallPtrSet<const GlobalValue *, 32> Defined(Wanted.Tables.begin(), Wanted.Tables.end());
    for (const Contents::Region &Next : Wanted.Regions)
        Defined.insert(Next.F);
    ValueToValueMapTy Map;
    std::unique_ptr<Module> Copy =
        CloneModule(M, Map, [&](const GlobalValue *Symbol) { return Defined.contains(Symbol); });
    Copy->setSourceFileName(moduleName(M));
    declareIFuncs(*Copy);
    for (auto [Variable, Accessor] : Wanted.Accessors)
        callAccessor(*cast<GlobalValue>(Map[Variable]), *cast<Function>(Map[Accessor]));
    keepOnlyCodeAndLines(*Copy);
    listRegions(*Copy, Wanted, Map);
    std::string Bitcode;
    raw_string_ostream Stream(Bitcode);
    WriteBitcodeToFile(*Copy, Stream);
    return Bitcode;
}

} // namespace cobra
