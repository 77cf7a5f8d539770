// Which trained files hold a module's code: the one with its path, and those that code moved from.
#ifndef COBRA_LLVM_PASS_FEEDBACK_PROVENANCE_H
#define COBRA_LLVM_PASS_FEEDBACK_PROVENANCE_H

#include "llvm-pass/ir/CApi.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Module.h"

#include <map>

extern "C" {
#include "analysis/index/index.h"
}

namespace cobra {

enum class Kinship {
    None,
    SameBodies, // only an unchanged function takes its counts
    SameNames,  // a function of the same name is the same function, edited or not
    SamePath,   // likewise
};

struct Provenance {
    llvm::StringMap<Kinship> Files;           // by path
    llvm::StringSet<> Sources;                // that define the module's external functions
    std::multimap<uint32_t, uint32_t> Bodies; // in those files, by the hash of the name
    std::string ModuleName;                   // of the file with the same path, if there is one
    bool IsKnown = false, LeftOutAny = false, IsSelected = false;

    // Fills this in, and has the index load the module's functions and their call targets.
    bool trace(cobra_index &Index, const llvm::Module &M, cobra_error &Error);

    Kinship kinshipOf(const cobra_record &Record) const { return Files.lookup(Record.unit->path); }

    auto bodiesOf(uint32_t NameHash) const {
        return llvm::make_second_range(llvm::make_range(Bodies.equal_range(NameHash)));
    }

    // Of the records with F's name and body, those that score highest are F's.
    using Score = std::tuple<size_t, bool, bool>;
    Score score(const cobra_record &Record, const llvm::Function &F) const;
};

} // namespace cobra

#endif
