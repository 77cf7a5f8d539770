#include "llvm-pass/relink/Gather.h"

#include "llvm-pass/relink/Layout.h"
#include "llvm-pass/relink/Retarget.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"

#include <map>

using namespace llvm;

namespace cobra {
namespace {

struct Import {
    size_t Region, Reference;
    PlannedReference Place;
};

class Gatherer {
public:
    Gatherer(Module &M, const Plan &Asked) : M(M), Asked(Asked) {}

    void addFile(StringRef Path, ArrayRef<size_t> Regions);
    void bindImports();
    void writeImports() const;

private:
    void noteImports(const MDNode &Items, size_t Index);

    Module &M;
    const Plan &Asked;
    std::map<std::string, Import> Imports;
};

} // namespace

static std::string regionName(size_t Index) {
    return COBRA_REGION_SYMBOL + std::to_string(Index);
}

static std::string iterationsName(size_t Index) {
    return "cobra.iterations.version." + std::to_string(Index);
}

std::string baseIterationsName(size_t Index) {
    return "cobra.iterations.base." + std::to_string(Index);
}

Function &gathered(Module &M, size_t Index) {
    Function *F = M.getFunction(regionName(Index));
    if (!F)
        abandonRelink("a region was lost");
    return *F;
}

GlobalVariable &iterationsOf(Module &M, size_t Index) {
    return *M.getNamedGlobal(iterationsName(Index));
}

static GlobalValue *symbolAt(const MDNode &Items, size_t Index) {
    return mdconst::extract<GlobalValue>(Items.getOperand(Index));
}

// Hidden, and not internal, so that no pass changes its type or folds it away.
static void own(GlobalValue &Symbol, const Twine &Name) {
    Symbol.setName(Name);
    Symbol.setLinkage(GlobalValue::ExternalLinkage);
    Symbol.setVisibility(GlobalValue::HiddenVisibility);
    Symbol.setUnnamedAddr(GlobalValue::UnnamedAddr::None);
}

void Gatherer::noteImports(const MDNode &Items, size_t Index) {
    const PackagedRegion &Region = Asked.Regions[Index];
    if (Items.getNumOperands() != Region.References.size() + 1)
        abandonRelink("the bitcode of " + Region.Name + " does not match its record");
    for (auto [Reference, Place] : enumerate(Region.References)) {
        GlobalValue *Symbol = symbolAt(Items, Reference + 1);
        std::string Name =
            Region.IsLoop && !Reference ? baseIterationsName(Index) : Symbol->getName().str();
        Import Found = {Index, Reference, Place};
        if (Import &Best = Imports.try_emplace(Name, Found).first->second;
            Place.Kind > Best.Place.Kind)
            Best = Found;
    }
}

// The name stays with the program's function, which a call may or may not reach.
static void separateBody(Function &F, size_t Index) {
    Function *Original = declareLike(F, "");
    Original->takeName(&F);
    F.replaceUsesWithIf(Original, [](Use &Next) { return !isa<BlockAddress>(Next.getUser()); });
    own(F, regionName(Index));
    retarget(F);
}

static void check(Error Problem, StringRef Path) {
    if (Problem)
        abandonRelink(Path + ": " + toString(std::move(Problem)));
}

static void dropOtherBodies(Module &File, const SmallPtrSetImpl<Function *> &Bodies) {
    for (Function &F : File)
        if (!Bodies.contains(&F) && !F.isDeclaration())
            F.deleteBody();
    check(File.materializeAll(), File.getName());
}

void Gatherer::addFile(StringRef Path, ArrayRef<size_t> Regions) {
    SMDiagnostic Problem;
    std::unique_ptr<Module> File = getLazyIRFileModule(Path, Problem, M.getContext());
    if (!File)
        abandonRelink(Path + ": " + Problem.getMessage());
    for (GlobalValue &Symbol : File->global_values())
        if (StringRef Name = Symbol.getName(); Name.consume_front(LocalPrefix))
            Symbol.setName(Name.str() + ".local." + std::to_string(Regions.front()));
    NamedMDNode *List = File->getNamedMetadata(RegionList);
    auto ItemsOf = [&](size_t Index) { return List->getOperand(Asked.Regions[Index].Ordinal); };
    SmallPtrSet<Function *, 16> Bodies;
    for (size_t Index : Regions) {
        auto *F = cast<Function>(symbolAt(*ItemsOf(Index), 0));
        check(F->materialize(), Path);
        Bodies.insert(F);
        noteImports(*ItemsOf(Index), Index);
    }
    dropOtherBodies(*File, Bodies);
    for (size_t Index : Regions) {
        separateBody(*cast<Function>(symbolAt(*ItemsOf(Index), 0)), Index);
        if (!Asked.Regions[Index].IsLoop)
            continue;
        auto *Iterations = cast<GlobalVariable>(symbolAt(*ItemsOf(Index), 1));
        Iterations->setInitializer(Constant::getNullValue(Iterations->getValueType()));
        own(*Iterations, iterationsName(Index));
    }
    List->eraseFromParent();
    if (Linker::linkModules(M, std::move(File)))
        abandonRelink(Path + " cannot be linked");
}

// By address, so that an alias leads to its function, and an interposed name does not.
void Gatherer::bindImports() {
    DenseMap<uint64_t, Function *> Bodies;
    for (auto [Index, Region] : enumerate(Asked.Regions))
        Bodies[Region.Entry] = &gathered(M, Index);
    for (const auto &[Name, Found] : Imports) {
        GlobalValue *Symbol = M.getNamedValue(Name);
        if (!Symbol)
            continue;
        auto *F = dyn_cast<Function>(Symbol);
        if (Function *Body = F ? Bodies.lookup(Found.Place.Address) : nullptr) {
            F->replaceAllUsesWith(Body);
            continue;
        }
        bool IsNear = Found.Place.IsNear && !Symbol->hasExternalWeakLinkage();
        Symbol->setVisibility(IsNear ? GlobalValue::HiddenVisibility
                                     : GlobalValue::DefaultVisibility);
        Symbol->setDSOLocal(IsNear);
        if (F && !IsNear)
            F->addFnAttr(Attribute::NonLazyBind);
    }
}

void Gatherer::writeImports() const {
    check(writeToOutput(Asked.Imports,
                        [&](raw_ostream &File) {
                            for (const auto &[Name, Found] : Imports)
                                File << Found.Region << ' ' << Found.Reference << ' '
                                     << GlobalValue::dropLLVMManglingEscape(Name) << '\n';
                            return Error::success();
                        }),
          Asked.Imports);
}

void gatherRegions(Module &M, const Plan &Asked) {
    MapVector<StringRef, SmallVector<size_t>> Files;
    for (auto [Index, Region] : enumerate(Asked.Regions))
        Files[Region.Bitcode].push_back(Index);
    Gatherer All(M, Asked);
    for (const auto &[Path, Regions] : Files)
        All.addFile(Path, Regions);
    All.bindImports();
    All.writeImports();
    // A program may rely on a file's border to hide that it reads one type as another.
    for (Function &F : M)
        for (Instruction &I : instructions(F))
            if (Files.size() > 1)
                for (unsigned Kind : {LLVMContext::MD_tbaa, LLVMContext::MD_tbaa_struct})
                    I.setMetadata(Kind, nullptr);
}

} // namespace cobra
