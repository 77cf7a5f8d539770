#include "llvm-pass/instrument/kinds/PathKind.h"

#include "llvm-pass/instrument/kinds/Exceptions.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Instructions.h"

#include "llvm/IR/Dominators.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace cobra {

static cl::opt<std::string> Paths("cobra-paths", cl::desc("The kind of paths"),
                                  cl::init("acyclic"));
static cl::opt<std::string> PathMemory("cobra-path-memory", cl::desc("Their memory a thread"));
static cl::opt<bool> Exceptions("cobra-exceptions", cl::desc("Count throw-to-catch paths"));

// Some millions of paths, at the usual fraction of a byte for each.
constexpr uint32_t DefaultRingSize = 4 << 20;
// Programs throw in few ways.
constexpr uint32_t ExceptionCells = 4096;

cobra_path_choice chosenPaths() {
    cobra_path_choice Choice;
    cobra_error Error;
    return cobra_path_choice_parse(Paths.c_str(), &Choice, &Error) ? Choice : cobra_path_choice{};
}

uint32_t chosenRingSize() {
    uint32_t Size = DefaultRingSize;
    if (!PathMemory.empty())
        must(cobra_path_memory_parse, PathMemory.c_str(), &Size);
    return chosenPaths().is_ring ? Size : 0;
}

static bool checkOptions(const Options &Given, cobra_path_choice &Choice, uint32_t &Memory,
                         cobra_error &Error) {
    if (!cobra_path_choice_parse(Paths.c_str(), &Choice, &Error) ||
        (!PathMemory.empty() && !cobra_path_memory_parse(PathMemory.c_str(), &Memory, &Error)))
        return false;
    if (Memory && Choice.kind != COBRA_PATHS_RUNS && Choice.kind != COBRA_PATHS_CYCLIC &&
        !Choice.is_ring)
        return cobra_fail(&Error,
                          "-fcobra-path-memory needs -fcobra-paths=k:N, cyclic or trace:ring");
    if (Choice.kind == COBRA_PATHS_ACYCLIC && !Exceptions)
        return true;
    std::string Flag = Choice.kind ? "-fcobra-paths=" + Paths : "-fcobra-exceptions";
    if (Given.IsSampled || (Exceptions && Choice.kind == COBRA_PATHS_SELECTED))
        return cobra_fail(&Error, "%s and %s cannot go together", Flag.c_str(),
                          Given.IsSampled ? "-fcobra-sampled" : "-fcobra-exceptions");
    return !Given.EmbedsRuntime ||
           cobra_fail(&Error, "%s needs libcobra_rt.a; build with cobra-cc", Flag.c_str());
}

static Expected<std::unique_ptr<PathKind>> make(Module &M, const cobra_path_choice &Choice) {
    switch (Choice.kind) {
    case COBRA_PATHS_RUNS:
        return makeRuns();
    case COBRA_PATHS_CYCLIC:
        return makeCyclic();
    case COBRA_PATHS_PREFERENTIAL:
        return makePreferential(M, Choice.file);
    case COBRA_PATHS_SELECTED:
        return makeSelected(M, Choice.file);
    case COBRA_PATHS_TRACE:
        return makeTrace();
    default:
        return std::make_unique<PathKind>();
    }
}

Expected<std::unique_ptr<PathKind>> PathKind::choose(Module &M, const Options &Given) {
    cobra_path_choice Choice;
    uint32_t Memory = 0;
    cobra_error Error;
    if (!checkOptions(Given, Choice, Memory, Error))
        return createStringError(Twine(Error.message));
    Expected<std::unique_ptr<PathKind>> Made = make(M, Choice);
    if (Made) {
        (*Made)->Choice = Choice;
        (*Made)->Memory = Memory;
    }
    return Made;
}

void PathKind::plan(const Subject &Given) {
    Planned++;
    Given.Description.kind = Choice.kind;
    Given.Description.run_length = Choice.run_length;
    planPaths(Given);
}

// Exceptions come first, as they need the blocks as they were counted.
void PathKind::probe(const Subject &Given, const PathCounts &Counts) {
    if (Exceptions)
        insertExceptionProbes(Given.Plan.Form, [&] { return root(Given.Plan.Form.F); });
    probePaths(Given, Counts);
}

uint32_t PathKind::cellCount() const {
    return cellsWanted() || !Exceptions ? cellsWanted() : ExceptionCells;
}

Value *PathKind::root(Function &F) {
    if (Roots.empty() || Roots.back().second != Planned - 1) {
        Value *Unknown = PoisonValue::get(Type::getInt64Ty(F.getContext()));
        Roots.emplace_back(new FreezeInst(Unknown, "", &afterVariables(F.getEntryBlock())),
                           Planned - 1);
    }
    return Roots.back().first;
}

void PathKind::bindRoots(ArrayRef<uint8_t> Description) {
    uint64_t Checksum = reinterpret_cast<const cobra_unit_header *>(Description.data())->checksum;
    for (auto [Pending, Index] : Roots) {
        Pending->replaceAllUsesWith(
            ConstantInt::get(Pending->getType(), cobra_function_root(Checksum, Index)));
        Pending->eraseFromParent();
    }
}

AllocaInst *CallVariables::add(Value *Initial) {
    IRBuilder<> Builder(&F.getEntryBlock().front());
    All.push_back(Builder.CreateAlloca(Initial->getType()));
    auto *Defined = dyn_cast<Instruction>(Initial);
    Builder.SetInsertPoint(Defined ? Defined->getNextNode() : &afterVariables(F.getEntryBlock()));
    Builder.CreateStore(Initial, All.back());
    return All.back();
}

CallVariables::~CallVariables() {
    DominatorTree Dominators(F);
    PromoteMemToReg(All, Dominators);
}

Value *enterPathEnd(IRBuilder<> &Builder, const Subject &Given, const PathEnd &End) {
    afterVariables(Given.Plan.Form.F.getEntryBlock());
    Instruction *Next = End.Count->getNextNode();
    Builder.SetInsertPoint(Next);
    if (Value *Amount = End.Count->getArgOperand(1); !isa<Constant>(Amount))
        Builder.SetInsertPoint(
            SplitBlockAndInsertIfThen(Builder.CreateIsNotNull(Amount), Next, false));
    Builder.SetCurrentDebugLocation(End.Count->getDebugLoc());
    return Builder.CreateSub(End.Count->getArgOperand(0), Builder.getInt64(Given.firstPath()));
}

} // namespace cobra
