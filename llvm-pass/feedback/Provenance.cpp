#include "llvm-pass/feedback/Provenance.h"

#include "llvm-pass/ir/Compat.h"
#include "llvm-pass/ir/Names.h"
#include "llvm-pass/shape/Hashing.h"

#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace cobra {
namespace {

struct Definition {
    const Function *F;
    std::string Name; // its own, or an alias's
    uint32_t BodyHash;
};

// One build of a trained file, and how much it looks like the module.
struct Build {
    std::string Path, ModuleName;
    std::vector<cobra_listed_function> Named; // the functions that the module defines too
    bool LeftOutAny = false, IsSelected = false;

    size_t SameBodies = 0, SameNames = 0; // of all functions with counts
    size_t Exports = 0, SameExports = 0;  // by name: external functions, which belong to one file
    // Of the functions that only this file holds, but for `main`, which every program has.
    size_t Own = 0, Unchanged = 0;
    size_t Edited = 0, UnchangedAbsorbed = 0;
    bool HasOtherMain = false;
};

class Tracer {
public:
    Tracer(Provenance &Found, cobra_index &Index, const Module &M, cobra_error &Error);
    ~Tracer() { free(Places.items); }

    bool run() { return findByPath() && findByBodies() && loadCallTargets(); }

private:
    void compare(const cobra_listed_function &Trained, Build &Into) const;
    bool listBuilds(StringRef Path, std::vector<Build> &Builds);
    void adopt(const Build &File, Kinship Kin);
    bool findByPath();
    const Definition *unchanged(const cobra_record &Record) const;
    bool findOrigins(std::map<std::string, bool> &Origins);
    bool findByBodies();
    bool loadRecords();
    bool loadCallTargets();

    Provenance &Found;
    cobra_index &Index;
    const Module &M;
    cobra_error &Error;
    std::map<uint32_t, Definition> Defined; // by the hash of the name
    cobra_places Places = {};               // yet to be loaded
    const cobra_observations *Observed = nullptr;
    Owned<cobra_records> Records = {nullptr, cobra_records_free};
    std::vector<const cobra_record *> Loaded;
};

} // namespace

static size_t commonEnding(StringRef A, StringRef B) {
    auto Differs = std::mismatch(sys::path::rbegin(A), sys::path::rend(A), sys::path::rbegin(B),
                                 sys::path::rend(B));
    size_t Parts = 0;
    for (auto Part = sys::path::rbegin(A); Part != Differs.first; ++Part)
        Parts++;
    return Parts;
}

// Autoconf gives this one name to each of its unrelated probes.
static bool isProbe(StringRef Path) {
    return sys::path::stem(Path) == "conftest";
}

static std::string sourceOf(const Function &F) {
    const DISubprogram *Source = F.getSubprogram();
    return Source && Source->getFile() ? filePath(*Source->getFile()) : unitPath(*F.getParent());
}

static StringRef sourceOf(const cobra_record &Record) {
    return Record.unit->strings[Record.function->file];
}

Tracer::Tracer(Provenance &Found, cobra_index &Index, const Module &M, cobra_error &Error)
    : Found(Found), Index(Index), M(M), Error(Error) {
    // Simplifying may have given a trained function the name of its alias.
    for (const GlobalValue &Symbol : M.global_values()) {
        const auto *F = dyn_cast_or_null<Function>(
            isa<GlobalIFunc>(Symbol) ? nullptr : Symbol.getAliaseeObject());
        StringRef Name = GlobalValue::dropLLVMManglingEscape(Symbol.getName());
        if (F && !F->isDeclaration())
            Defined[xxh3_64bits(Name)] = {F, Name.str(), hashBody(*F)};
    }
}

void Tracer::compare(const cobra_listed_function &Trained, Build &Into) const {
    static const uint32_t MainHash = xxh3_64bits(StringRef("main"));
    auto Entry = Defined.find(Trained.name_hash);
    bool IsDefined = Entry != Defined.end(), IsMain = Trained.name_hash == MainHash;
    bool IsOwn = Trained.role >= COBRA_ROLE_STATIC && !IsMain;
    bool IsExport = IsOwn && Trained.role == COBRA_ROLE_EXTERNAL &&
                    !(IsDefined && Entry->second.F->isWeakForLinker());
    Into.LeftOutAny |= Trained.source_hash == COBRA_UNCOUNTED_HASH;
    Into.Own += IsOwn;
    Into.Exports += IsExport;
    if (!IsDefined)
        return;
    Into.Named.push_back(Trained);
    bool IsUnchanged = Entry->second.BodyHash == Trained.source_hash;
    bool IsEdited = !IsUnchanged && Trained.source_hash != COBRA_UNCOUNTED_HASH;
    Into.SameExports += IsExport;
    Into.Unchanged += IsOwn && IsUnchanged;
    Into.Edited += IsEdited;
    Into.HasOtherMain |= IsMain && IsEdited;
    if (Trained.role == COBRA_ROLE_ABSORBED) {
        Into.UnchangedAbsorbed += IsUnchanged;
    } else {
        Into.SameBodies += IsUnchanged;
        Into.SameNames += !IsMain;
    }
}

// Those of all files with this path's last name.
bool Tracer::listBuilds(StringRef Path, std::vector<Build> &Builds) {
    auto Add = [&](const cobra_listed_file &File) {
        Build &New = Builds.emplace_back();
        New.Path = File.path;
        New.ModuleName = File.module_name;
        New.IsSelected = File.is_selected;
        for (const cobra_listed_function &Trained : ArrayRef(File.functions, File.function_count))
            compare(Trained, New);
    };
    auto Visit = [](void *Context, const cobra_listed_file *File) {
        (*static_cast<decltype(Add) *>(Context))(*File);
    };
    return cobra_index_visit_files(&Index, Path.str().c_str(), Visit, &Add, &Error);
}

void Tracer::adopt(const Build &File, Kinship Kin) {
    Found.Files[File.Path] = std::max(Found.Files.lookup(File.Path), Kin);
    Found.IsKnown = true;
    Found.LeftOutAny |= File.LeftOutAny;
    Found.IsSelected |= File.IsSelected;
    for (const cobra_listed_function &Trained : File.Named) {
        if (Kin == Kinship::SameBodies &&
            Defined.at(Trained.name_hash).BodyHash != Trained.source_hash)
            continue;
        Found.Bodies.emplace(Trained.name_hash, Trained.source_hash);
        if (Trained.role != COBRA_ROLE_ABSORBED)
            COBRA_PUSH(&Places, Trained.place);
    }
}

// The longest common ending wins, and likeness breaks a tie.
bool Tracer::findByPath() {
    std::string Path = unitPath(M);
    std::vector<Build> Builds;
    if (!listBuilds(Path, Builds))
        return false;
    std::tuple<size_t, size_t, size_t> BestScore;
    const Build *Best = nullptr;
    for (const Build &File : Builds) {
        size_t Parts = commonEnding(Path, File.Path);
        // Another file may have taken the path, and many projects have more than one main.c or
        // util.c.
        bool IsStranger =
            File.Exports ? !File.SameExports : Parts <= 1 && !File.SameBodies && !File.SameNames;
        if (auto Score = std::tuple(Parts, File.SameBodies, File.SameNames);
            !IsStranger && Score > BestScore) {
            BestScore = Score;
            Best = &File;
        }
    }
    if (!Best)
        return true;
    Found.ModuleName = Best->ModuleName;
    for (const Build &File : Builds)
        if (File.Path == Best->Path)
            adopt(File, Kinship::SamePath);
    return true;
}

bool Tracer::loadRecords() {
    if (Records && !Places.count && !Places.failed)
        return true;
    Records.reset();
    cobra_profile *Excerpt =
        cobra_index_load(&Index, &Places, &Error) ? cobra_index_excerpt(&Index, &Error) : nullptr;
    Observed = Excerpt ? cobra_profile_observations(Excerpt, &Error) : nullptr;
    Records.reset(Observed ? cobra_records_new(Excerpt, &Error) : nullptr);
    Loaded.clear();
    for (size_t Number : seq(Records ? cobra_records_count(Records.get()) : 0))
        Loaded.push_back(cobra_records_at(Records.get(), Number));
    return Records != nullptr;
}

// The module's function with the record's name and body, or null.
const Definition *Tracer::unchanged(const cobra_record &Record) const {
    auto Entry = Defined.find(xxh3_64bits(StringRef(Record.function->name)));
    bool IsSame = Entry != Defined.end() && Entry->second.Name == Record.function->name &&
                  Entry->second.BodyHash == Record.function->source_hash;
    return IsSame ? &Entry->second : nullptr;
}

// Whether the record's name and body, with its source file for a static function, identify F.
static bool identifies(const cobra_record &Record, const Function &F) {
    // Any number of files may take a weak function from a header.
    if (Record.function->linkage == COBRA_LINKAGE_EXTERNAL && !F.hasLocalLinkage())
        return F.getName() != "main" &&
               (!F.isWeakForLinker() || cobra_is_source_file(sourceOf(Record).data()));
    // In a unity build a source file is included, as no other build includes one.
    std::string Source = sourceOf(F);
    bool IsAloneNow = Source == unitPath(*F.getParent()),
         WasAlone = sourceOf(Record) == Record.unit->path;
    return F.hasLocalLinkage() && !(IsAloneNow && WasAlone) &&
           cobra_is_source_file(Source.c_str()) && commonEnding(Source, sourceOf(Record));
}

// The other files in which a function ran that this module's own file does not know, and for each
// whether one such function is proof enough.
bool Tracer::findOrigins(std::map<std::string, bool> &Origins) {
    std::set<const Definition *> Strays;
    for (const auto &[NameHash, Each] : Defined) {
        bool IsListed = is_contained(Found.bodiesOf(NameHash), Each.BodyHash);
        if (!IsListed)
            Strays.insert(&Each);
        // The counts of an inline function may be in any file.
        if ((!IsListed || !Each.F->hasLocalLinkage()) &&
            !cobra_index_find_body(&Index, Each.Name.c_str(), Each.BodyHash, &Places, &Error))
            return false;
    }
    if (!loadRecords())
        return false;
    for (const cobra_record *Record : Loaded) {
        const Definition *Same = unchanged(*Record);
        if (!Strays.count(Same) || !(Record->entries || Record->path_count) ||
            isProbe(Record->unit->path))
            continue;
        if (Record->function->linkage == COBRA_LINKAGE_SHARED)
            Found.IsKnown |= Same->F->hasWeakODRLinkage(); // an explicit instantiation
        else if (linkageOf(*Same->F) != COBRA_LINKAGE_SHARED)
            Origins[Record->unit->path] |= identifies(*Record, *Same->F);
    }
    return true;
}

// Programs copy helpers from each other, and have like-named functions that are unrelated.
static Kinship kinship(const Build &File, bool IsProven) {
    bool IsLittleEdited = !File.HasOtherMain && File.Unchanged > File.Edited;
    bool IsMostlyHere = File.Own ? IsLittleEdited && 2 * File.Unchanged > File.Own &&
                                       (!File.Exports || File.SameExports)
                                 : File.UnchangedAbsorbed && !File.Edited;
    if (IsMostlyHere || (IsProven && IsLittleEdited))
        return Kinship::SameNames;
    return IsProven ? Kinship::SameBodies : Kinship::None;
}

bool Tracer::findByBodies() {
    std::map<std::string, bool> Origins;
    if (!findOrigins(Origins))
        return false;
    std::set<StringRef> Names;
    for (const std::string &Path : make_first_range(Origins))
        Names.insert(sys::path::filename(Path));
    for (StringRef Name : Names) {
        std::vector<Build> Builds;
        if (!listBuilds(Name, Builds))
            return false;
        for (const Build &File : Builds)
            if (auto Origin = Origins.find(File.Path); Origin != Origins.end())
                if (Kinship Kin = kinship(File, Origin->second); Kin != Kinship::None)
                    adopt(File, Kin);
    }
    if (!loadRecords())
        return false;
    for (const cobra_record *Record : Loaded)
        if (Record->function->linkage == COBRA_LINKAGE_EXTERNAL &&
            Found.kinshipOf(*Record) != Kinship::None && unchanged(*Record))
            Found.Sources.insert(sourceOf(*Record));
    return true;
}

bool Tracer::loadCallTargets() {
    std::set<uint64_t> Ids;
    for (const cobra_record *Record : Loaded)
        for (uint32_t Site : seq(Record->function->site_count))
            if (Record->function->sites[Site].kind == COBRA_SITE_CALL_TARGET)
                for (const cobra_value &Target :
                     ArrayRef(Record->sites[Site].values, Record->sites[Site].value_count))
                    Ids.insert(Target.value);
    // A phase may have seen targets that the tables lost.
    for (const cobra_phase &Phase : ArrayRef(Observed->phases, Observed->phase_count))
        for (const cobra_fact &Fact : ArrayRef(Phase.facts.run.items, Phase.facts.run.count))
            if (Fact.kind == COBRA_FACT_VALUE)
                Ids.insert(Fact.detail);
    return all_of(Ids,
                  [&](uint64_t Id) {
                      return cobra_records_with_id(Records.get(), Id) ||
                             cobra_index_find_target(&Index, Id, &Places, &Error);
                  }) &&
           cobra_index_load(&Index, &Places, &Error);
}

bool Provenance::trace(cobra_index &Index, const Module &M, cobra_error &Error) {
    return isProbe(unitPath(M)) || Tracer(*this, Index, M, Error).run();
}

Provenance::Score Provenance::score(const cobra_record &Record, const Function &F) const {
    return {commonEnding(sourceOf(F), sourceOf(Record)), Sources.contains(sourceOf(Record)),
            kinshipOf(Record) == Kinship::SamePath};
}

} // namespace cobra
