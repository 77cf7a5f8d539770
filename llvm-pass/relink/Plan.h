// What the re-linker asks for. Its own files are trusted, so a fault in one ends the compiler.
#ifndef COBRA_LLVM_PASS_RELINK_PLAN_H
#define COBRA_LLVM_PASS_RELINK_PLAN_H

#include "llvm/Support/JSON.h"

namespace cobra {

struct PlannedReference {
    uint64_t Address, Kind;
    bool IsNear; // in the program's image, which the version will be loaded beside
};

struct PackagedRegion {
    std::string Name, Bitcode; // the second is a file
    uint64_t Ordinal, Entry;
    bool IsLoop, CountsWork;
    std::vector<PlannedReference> References;
};

struct Plan {
    std::vector<PackagedRegion> Regions;
    uint64_t ShortLoopEntries; // in the profile; a loop with so many needs no poll
    std::string Imports;       // a file to write: a region, a reference and a symbol on each line

    static Plan read(llvm::StringRef Path);
};

[[noreturn]] void abandonRelink(const llvm::Twine &Why);

} // namespace cobra

#endif
