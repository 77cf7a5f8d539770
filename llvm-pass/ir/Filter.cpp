#include "llvm-pass/ir/Filter.h"

#include "llvm-pass/ir/Names.h"

#include "llvm/Demangle/Demangle.h"

#include <fnmatch.h>

using namespace llvm;

namespace cobra {

static void addEndings(std::vector<std::string> &Names, StringRef Path) {
    for (; !Path.empty(); Path = Path.split('/').second)
        Names.emplace_back(Path);
}

static std::vector<std::string> namesOf(const Function &F) {
    StringRef Name = linkerName(F);
    std::vector<std::string> Names = {Name.str(), demangle(Name.str()), shortName(Name),
                                      F.getParent()->getSourceFileName()};
    addEndings(Names, unmappedPath(*F.getParent()));
    addEndings(Names, unitPath(*F.getParent()));
    if (const DISubprogram *Source = F.getSubprogram(); Source && Source->getFile())
        addEndings(Names, filePath(*Source->getFile()));
    return Names;
}

// Equality comes first, for names such as operator[]. A glob with no slash is not tried on
// folders, or parse_* would take every file of a project that lies in parse_tools/.
static bool matches(ArrayRef<std::string> Globs, ArrayRef<std::string> Names) {
    for (const std::string &Glob : Globs)
        for (const std::string &Name : Names)
            if (Glob == Name ||
                ((StringRef(Glob).contains('/') || !StringRef(Name).contains('/')) &&
                 fnmatch(Glob.c_str(), Name.c_str(), 0) == 0))
                return true;
    return false;
}

bool isChosen(const Function &F, const Options &Given) {
    if (Given.Include.empty() && Given.Exclude.empty())
        return true;
    std::vector<std::string> Names = namesOf(F);
    return (Given.Include.empty() || matches(Given.Include, Names)) &&
           !matches(Given.Exclude, Names);
}

} // namespace cobra
