#include "llvm-pass/Training.h"

#include "llvm-pass/Compat.h"
#include "llvm-pass/Hashing.h"
#include "llvm-pass/Names.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace cobra {

Expected<Training> Training::load(const std::string &Path, const Module &M) {
    cobra_error Error;
    Owned<cobra_profile> Profile(cobra_profile_read(Path.c_str(), &Error), cobra_profile_free);
    const cobra_observations *Seen =
        Profile ? cobra_profile_observations(Profile.get(), &Error) : nullptr;
    if (!Seen)
        return createStringError(Twine(Error.message));
    Training Loaded(M, std::move(Profile), *Seen);
    if (any_of(Loaded.allRecords(), [&](const cobra_record *Record) {
            return Record->function->kind == COBRA_PATHS_SELECTED && !Record->is_left_out &&
                   Loaded.OwnUnits.contains(Record->unit);
        }))
        return createStringError(Path +
                                 ": it counts only selected paths of this file, and the rest would "
                                 "seem cold; train with another kind of -fcobra-paths");
    return Loaded;
}

static void deleteFacts(cobra_facts *Facts) {
    cobra_facts_clear(Facts);
    delete Facts;
}

Training::Training(const Module &M, Owned<cobra_profile> Read, const cobra_observations &Seen)
    : M(M), Profile(std::move(Read)), Observed(&Seen), Facts(new cobra_facts(), deleteFacts) {
    setRecords(must(cobra_records_new, Profile.get()));
    must(cobra_observations_sum, Observed, Facts.get());
    findOwnUnits();
    indexBodies();
}

void Training::setRecords(cobra_records *New) {
    All.reset(New, cobra_records_free);
    Listed.clear();
    for (size_t Index : seq(cobra_records_count(New)))
        Listed.push_back(cobra_records_at(New, Index));
}

Training Training::during(ArrayRef<uint32_t> Phases) const {
    Training Part = *this;
    if (Phases.empty())
        return Part;
    Part.Facts.reset(new cobra_facts(), deleteFacts);
    for (uint32_t Phase : Phases)
        must(cobra_facts_add_all, Part.Facts.get(), &Observed->phases[Phase].facts, 1);
    Part.setRecords(must(cobra_records_from_facts, Profile.get(), Part.Facts.get()));
    return Part;
}

static size_t commonEnding(StringRef A, StringRef B) {
    auto Differs = std::mismatch(sys::path::rbegin(A), sys::path::rend(A), sys::path::rbegin(B),
                                 sys::path::rend(B));
    size_t Parts = 0;
    for (auto Part = sys::path::rbegin(A); Part != Differs.first; ++Part)
        Parts++;
    return Parts;
}

// How much a unit's functions look like the module's.
struct Likeness {
    size_t SameBodies = 0, SameNames = 0;
    size_t Exports = 0, SameExports = 0; // external functions, which belong to one file
};

static Likeness likeness(const cobra_unit &Unit, const Module &M) {
    Likeness Result;
    for (const cobra_function &Trained : ArrayRef(Unit.functions, Unit.function_count)) {
        const Function *F = M.getFunction(Trained.name);
        bool IsDefined = F && !F->isDeclaration();
        bool IsMain = StringRef(Trained.name) == "main"; // every program has one
        if (Trained.linkage == COBRA_LINKAGE_EXTERNAL && !IsMain &&
            !(IsDefined && F->isWeakForLinker())) {
            Result.Exports++;
            Result.SameExports += IsDefined;
        }
        if (IsDefined) {
            Result.SameBodies += hashBody(*F) == Trained.source_hash;
            Result.SameNames += !IsMain;
        }
    }
    return Result;
}

// The longest common ending wins, and likeness breaks a tie.
void Training::findOwnUnits() {
    std::string Path = unitPath(M);
    // Autoconf gives this one name to each of its unrelated probes.
    if (sys::path::stem(Path) == "conftest")
        return;
    SetVector<const cobra_unit *> Units;
    for (const cobra_record *Record : allRecords())
        Units.insert(Record->unit);
    std::tuple<size_t, size_t, size_t> BestScore;
    StringRef BestPath;
    for (const cobra_unit *Unit : Units) {
        size_t Parts = commonEnding(Path, Unit->path);
        if (!Parts || Parts < std::get<0>(BestScore))
            continue;
        Likeness Like = likeness(*Unit, M);
        // A file name alone is weak evidence: many projects have several a main.c or a util.c.
        bool IsStranger =
            Parts == 1 && (Like.Exports ? !Like.SameExports : !Like.SameBodies && !Like.SameNames);
        if (auto Score = std::tuple(Parts, Like.SameBodies, Like.SameNames);
            !IsStranger && Score > BestScore) {
            BestScore = Score;
            BestPath = Unit->path;
        }
    }
    for (const cobra_unit *Unit : Units)
        if (!BestPath.empty() && BestPath == Unit->path)
            OwnUnits.insert(Unit);
}

void Training::indexBodies() {
    for (const cobra_unit *Unit : OwnUnits) {
        for (const cobra_function &Function : ArrayRef(Unit->functions, Unit->function_count))
            Bodies.emplace(xxh3_64bits(StringRef(Function.name)), Function.source_hash);
        for (const auto &Function : ArrayRef(Unit->absorbed, Unit->absorbed_count))
            Bodies.emplace(Function.name_hash, Function.source_hash);
    }
}

bool Training::leftOut(const Function &F) const {
    auto Known = make_second_range(make_range(Bodies.equal_range(nameHash(F))));
    return !Known.empty() &&
           all_of(Known, [](uint32_t Hash) { return Hash == COBRA_UNCOUNTED_HASH; });
}

bool Training::leftOutAny() const {
    return is_contained(make_second_range(Bodies), COBRA_UNCOUNTED_HASH);
}

bool Training::hasChanged(const SourceFunction &Source) const {
    auto Known = make_second_range(make_range(Bodies.equal_range(Source.NameHash)));
    return Source.BodyHash != COBRA_UNCOUNTED_HASH && !Known.empty() &&
           !is_contained(Known, Source.BodyHash);
}

static uint64_t pathsRun(ArrayRef<const cobra_record *> Group) {
    uint64_t Sum = 0;
    for (const cobra_record *Record : Group)
        for (const cobra_path_count &Path : ArrayRef(Record->paths, Record->path_count))
            Sum = SaturatingAdd(Sum, Path.count);
    return Sum;
}

Records Training::recordsFor(const Shape &Form, uint32_t BodyHash) const {
    cobra_linkage Linkage = linkageOf(Form.F);
    auto OwnKey = shapeKey(Form.describe());
    MapVector<decltype(OwnKey), Records> Groups;
    Records Moved;
    std::string Name(linkerName(Form.F));
    for (const cobra_record *Record = cobra_records_named(All.get(), Name.c_str()); Record;
         Record = Record->next_of_name) {
        const cobra_function &Trained = *Record->function;
        bool IsSameBody = Trained.source_hash == BodyHash;
        // The linker keeps any one copy of an inline function, and its counts are in that unit.
        bool IsCopy = IsSameBody && Trained.linkage != COBRA_LINKAGE_LOCAL &&
                      Linkage != COBRA_LINKAGE_LOCAL &&
                      (Linkage == COBRA_LINKAGE_SHARED || Trained.linkage == COBRA_LINKAGE_SHARED);
        if (OwnUnits.contains(Record->unit) || IsCopy)
            Groups[shapeKey(Trained)].push_back(Record);
        else if (shapeKey(Trained) == OwnKey && Linkage == COBRA_LINKAGE_EXTERNAL &&
                 Trained.linkage == Linkage && Form.F.getName() != "main")
            Moved.push_back(Record);
    }
    auto Merit = [&](const auto &Group) {
        uint64_t Paths = pathsRun(Group.second);
        bool IsSameBody = Group.second.front()->function->source_hash == BodyHash;
        return std::tuple(IsSameBody, Paths != 0, Group.first == OwnKey, Paths);
    };
    auto Best = max_element(Groups, [&](auto &A, auto &B) { return Merit(A) < Merit(B); });
    return Best == Groups.end() ? Moved : Best->second;
}

Records Training::exactRecordsFor(const Shape &Form, uint32_t BodyHash) const {
    Records Found = recordsFor(Form, BodyHash);
    bool IsExact =
        !Found.empty() && shapeKey(*Found.front()->function) == shapeKey(Form.describe());
    return IsExact ? Found : Records();
}

Function *Training::target(uint64_t Id) const {
    const cobra_record *Record = cobra_records_with_id(All.get(), Id);
    bool IsVisible = Record && (Record->function->linkage != COBRA_LINKAGE_LOCAL ||
                                OwnUnits.contains(Record->unit));
    return IsVisible ? M.getFunction(Record->function->name) : nullptr;
}

// What the compiler calls another file now, supposing that it has moved as this one has.
std::string Training::presentName(const cobra_unit &Unit) const {
    StringRef Old = OwnUnits.front()->module_name;
    StringRef New = M.getSourceFileName(), Name = Unit.module_name;
    while (!Old.empty() && !New.empty() && sys::path::filename(Old) == sys::path::filename(New) &&
           Old != New) {
        Old = sys::path::parent_path(Old);
        New = sys::path::parent_path(New);
    }
    return !Old.empty() && Name.consume_front(Old) ? (New + Name).str() : Name.str();
}

uint64_t Training::targetHash(uint64_t Id) const {
    const cobra_record *Record = cobra_records_with_id(All.get(), Id);
    if (!Record)
        return 0;
    StringRef Name = Record->function->name;
    if (Record->function->linkage != COBRA_LINKAGE_LOCAL)
        return IndexedInstrProf::ComputeHash(Name);
    if (const Function *Own = OwnUnits.contains(Record->unit) ? M.getFunction(Name) : nullptr)
        return IndexedInstrProf::ComputeHash(getIRPGOFuncName(*Own));
    return IndexedInstrProf::ComputeHash(GlobalValue::getGlobalIdentifier(
        Name, GlobalValue::InternalLinkage, presentName(*Record->unit)));
}

} // namespace cobra
