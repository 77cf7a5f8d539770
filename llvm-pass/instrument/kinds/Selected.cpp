// selected:FILE. Only functions that the file names get probes, as path-numbering/selective.h says.
#include "llvm-pass/instrument/kinds/PathKind.h"
#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Names.h"
#include "llvm-pass/ir/Placeholders.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Support/MemoryBuffer.h"

#include <map>
#include <set>

extern "C" {
#include "analysis/selection.h"
#include "path-numbering/selective.h"
}

using namespace llvm;

namespace cobra {
namespace {

using Entry = cobra_selection_entry;
using IdLists = std::set<std::vector<uint32_t>>;

class Selected : public PathKind {
public:
    Selected(Module &M, Owned<cobra_selection> Read);

private:
    ArrayRef<Entry> entries() const { return {File->entries, File->count}; }
    bool names(const Entry &Line, const Function &F) const;
    bool takes(const Function &F) override;
    void complain(const Entry &Line, const Twine &Why, bool IsFatal);
    IdLists findChosen(const Subject &Given);
    void planPaths(const Subject &Given) override;
    void probePaths(const Subject &Given, const PathCounts &Counts) override;
    void explainUnused(const Entry &Line);
    Error finish(uint64_t) override;

    Owned<cobra_selection> File;
    std::string UnitPath;
    std::set<std::string> Defined, Counted; // short names, before and after preparing
    StringMap<SmallVector<const Entry *, 1>> ByName;
    DenseSet<const Entry *> Used;
    std::vector<std::string> Faults;
};

} // namespace

Selected::Selected(Module &M, Owned<cobra_selection> Read)
    : File(std::move(Read)), UnitPath(unitPath(M)) {
    for (const Entry &Line : entries())
        ByName[Line.function].push_back(&Line);
    for (const Function &F : M)
        if (!F.isDeclaration())
            Defined.insert({shortName(F.getName()), linkerName(F).str()});
}

bool Selected::names(const Entry &Line, const Function &F) const {
    const DISubprogram *Source = F.getSubprogram();
    return cobra_path_has_ending(UnitPath.c_str(), Line.file) ||
           (Source && Source->getFile() &&
            cobra_path_has_ending(filePath(*Source->getFile()).c_str(), Line.file));
}

bool Selected::takes(const Function &F) {
    Counted.insert(shortName(F.getName()));
    auto Fits = [&](const Entry *Line) { return names(*Line, F); };
    return any_of(ByName.lookup(linkerName(F)), Fits) ||
           any_of(ByName.lookup(shortName(F.getName())), Fits);
}

void Selected::complain(const Entry &Line, const Twine &Why, bool IsFatal) {
    std::string Place = (Twine(Choice.file) + ":" + Twine(Line.number) + ": ").str();
    if (IsFatal)
        Faults.push_back((Place + Why).str());
    else
        errs() << Place + "warning: " + Why + "\n";
}

// The paths of a sequence are chosen with it.
IdLists Selected::findChosen(const Subject &Given) {
    const Function &F = Given.Plan.Form.F;
    Owned<cobra_path_finder> Finder(must(cobra_path_finder_new, &Given.Description),
                                    cobra_path_finder_free);
    cobra_sequence_vector Found = {};
    cobra_pool Pool = {};
    std::string Name = shortName(F.getName());
    for (const Entry &Line : entries()) {
        if ((Line.function != linkerName(F) && Line.function != Name) || !names(Line, F))
            continue;
        Used.insert(&Line);
        cobra_error Error;
        // One copy of an inline function may lack a path that another has.
        if (!cobra_find_selected(Finder.get(), &Line, &Found, &Pool, &Error))
            complain(Line, Name + ": " + Error.message, linkageOf(F) != COBRA_LINKAGE_SHARED);
    }
    IdLists Chosen;
    for (cobra_sequence Next : ArrayRef(Found.items, Found.count)) {
        Chosen.emplace(Next.ids, Next.ids + Next.length);
        for (uint32_t Id : ArrayRef(Next.ids, Next.length))
            Chosen.insert({Id});
    }
    free(Found.items);
    cobra_pool_clear(&Pool);
    return Chosen;
}

static size_t probeCount(const PathPlan &Plan) {
    auto Acts = [](const cobra_probe &Step) {
        return Step.increment || Step.counts || Step.restarts;
    };
    return Plan.HasEntryCounter + count_if(Plan.EdgeProbes, Acts) + count_if(Plan.ExitProbes, Acts);
}

static cobra_chosen chosenOf(const Subject &Given) {
    return {Given.Description.listed, Given.Description.listed_count};
}

void Selected::planPaths(const Subject &Given) {
    PathPlan &Plan = Given.Plan;
    Function &F = Plan.Form.F;
    std::vector<cobra_sequence> Listed;
    size_t Steps = 0, FullCount = probeCount(Plan);
    for (const std::vector<uint32_t> &Ids : findChosen(Given)) {
        Listed.push_back({uint32_t(Ids.size()), ArrayRef(Ids).copy(Arena).data()});
        Steps += Ids.size();
    }
    if (Steps > COBRA_MOST_SELECTED_STEPS) {
        Faults.push_back((Twine(Choice.file) + ": it chooses " + Twine(Steps) + " paths of " +
                          shortName(F.getName()) + ", past the limit of " +
                          Twine(COBRA_MOST_SELECTED_STEPS))
                             .str());
        Listed.clear();
    }
    Given.Description.listed_count = Listed.size();
    Given.Description.listed = ArrayRef(Listed).copy(Arena).data();
    Given.Description.has_entry_counter = Plan.HasEntryCounter = false;
    Given.Description.site_count = 0;
    cobra_placement_input Input = Plan.placement();
    must(cobra_place_selective_probes, &Input, Plan.Numbering.get(), chosenOf(Given),
         Plan.EdgeProbes.data(), Plan.ExitProbes.data());
    OptimizationRemarkEmitter(&F, nullptr).emit([&] {
        return OptimizationRemark("cobra", "Selected", &F)
               << "selected: " << shortName(F.getName()) << ": "
               << ore::NV("Probes", probeCount(Plan)) << " probes in place of "
               << ore::NV("AllProbes", FullCount);
    });
}

// The edge whose probe counts the path, and else COBRA_NO_INDEX and its exit.
static std::pair<uint32_t, uint32_t> endOf(const PathPlan &Plan, uint32_t Id) {
    cobra_path Path = cobra_numbering_decode(Plan.Numbering.get(), Id);
    uint32_t Node = Path.first_node;
    for (uint32_t Edge : ArrayRef(Path.edges, Path.edge_count)) {
        if (Plan.EdgeProbes[Edge].counts)
            return {Edge, Node};
        Node = Plan.Form.Target[Edge];
    }
    return {COBRA_NO_INDEX, Node};
}

static Value *lookUp(IRBuilder<> &Builder, ArrayRef<uint32_t> Table, Value *State) {
    if (all_equal(Table))
        return Builder.getInt32(Table.front());
    Constant *Values = ConstantDataArray::get(Builder.getContext(), Table);
    auto *Global = new GlobalVariable(*Builder.GetInsertBlock()->getModule(), Values->getType(),
                                      true, GlobalValue::PrivateLinkage, Values, "cobra.states");
    return Builder.CreateLoad(Builder.getInt32Ty(),
                              Builder.CreateGEP(Builder.getInt32Ty(), Global, State));
}

// Counts the longest chosen sequence that the symbol ends, and returns the next state.
static Value *advance(IRBuilder<> &Builder, const Subject &Given, const cobra_automaton &Machine,
                      uint32_t Symbol, Value *State) {
    ArrayRef Next(Machine.next + Symbol * Machine.state_count, Machine.state_count);
    std::vector<uint32_t> Counters;
    for (uint32_t Reached : Next)
        Counters.push_back(Given.firstPath() + Machine.match[Reached] - 1);
    emitProbe(Builder, ProbeKind::Count,
              Builder.CreateZExt(lookUp(Builder, Counters, State), Builder.getInt64Ty()),
              Builder.getInt64(1));
    return lookUp(Builder, Next, State);
}

void Selected::probePaths(const Subject &Given, const PathCounts &Counts) {
    Function &F = Given.Plan.Form.F;
    std::unique_ptr<cobra_automaton, decltype(&free)> Machine(
        must(cobra_automaton_new, chosenOf(Given)), free);
    std::map<std::pair<uint32_t, uint32_t>, std::vector<uint32_t>> SymbolsAt;
    for (uint32_t Symbol : seq(Machine->symbol_count))
        SymbolsAt[endOf(Given.Plan, Machine->symbols[Symbol])].push_back(Symbol);
    IRBuilder<> Builder(F.getContext());
    CallVariables Variables(F);
    AllocaInst *State = Variables.add(Builder.getInt32(0));
    for (const PathEnd &End : Counts.Ends) {
        Value *Id = enterPathEnd(Builder, Given, End);
        Value *Before = Builder.CreateLoad(Builder.getInt32Ty(), State);
        Builder.CreateStore(Builder.getInt32(0), State);
        BasicBlock *Head = Builder.GetInsertBlock();
        BasicBlock *Rest = Head->splitBasicBlock(Builder.GetInsertPoint());
        Head->getTerminator()->eraseFromParent();
        Builder.SetInsertPoint(Head);
        SwitchInst *Switch = Builder.CreateSwitch(Id, Rest);
        for (uint32_t Symbol : SymbolsAt[{End.Edge, End.Node}]) {
            Builder.SetInsertPoint(BasicBlock::Create(F.getContext(), "cobra.chosen", &F, Rest));
            Switch->addCase(Builder.getInt64(Machine->symbols[Symbol]), Builder.GetInsertBlock());
            Value *After = advance(Builder, Given, *Machine, Symbol, Before);
            if (!End.IsLast)
                Builder.CreateStore(After, State);
            Builder.CreateBr(Rest);
        }
        End.Count->eraseFromParent();
    }
}

void Selected::explainUnused(const Entry &Line) {
    std::string Wanted = shortName(Line.function);
    auto Nearest = min_element(Counted, [&](StringRef A, StringRef B) {
        return A.edit_distance_insensitive(Wanted) < B.edit_distance_insensitive(Wanted);
    });
    complain(Line,
             Defined.count(Line.function)
                 ? Wanted + " has no paths of its own: it is inlined into its callers, or left out"
                 : Line.file + (" has no function " + Wanted) +
                       (Nearest == Counted.end() ? "" : "; the nearest is " + *Nearest),
             true);
}

Error Selected::finish(uint64_t) {
    for (const Entry &Line : entries())
        if (!Used.contains(&Line) && cobra_path_has_ending(UnitPath.c_str(), Line.file))
            explainUnused(Line);
    return Faults.empty() ? Error::success() : createStringError(join(Faults, "\n"));
}

Expected<std::unique_ptr<PathKind>> makeSelected(Module &M, const char *File) {
    auto Text = MemoryBuffer::getFile(File, /*IsText=*/false, /*RequiresNullTerminator=*/false);
    if (!Text)
        return createStringError(Twine(File) + ": " + Text.getError().message() +
                                 "; 'cobra-opt report --selection' writes such a file");
    cobra_error Error;
    Owned<cobra_selection> Read(
        cobra_selection_parse((*Text)->getBufferStart(), (*Text)->getBufferSize(), &Error),
        cobra_selection_free);
    if (!Read)
        return createStringError(Twine(File) + ":" + Error.message);
    return std::make_unique<Selected>(M, std::move(Read));
}

} // namespace cobra
