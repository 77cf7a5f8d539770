// Gathers the description of what a module counts, source lines included.
#ifndef COBRA_LLVM_PASS_UNITWRITER_H
#define COBRA_LLVM_PASS_UNITWRITER_H

#include "llvm-pass/PathPlan.h"
#include "llvm-pass/Prepare.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/Allocator.h"

namespace cobra {

class UnitWriter {
public:
    explicit UnitWriter(const llvm::Module &M);

    // Must come before the function's probes.
    void add(const PathPlan &Plan, uint32_t BodyHash);

    llvm::Expected<std::vector<uint8_t>> encode(llvm::ArrayRef<SourceFunction> Sources);

private:
    struct LocationTable {
        std::vector<cobra_location> Locations;
        llvm::DenseMap<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t>, uint32_t> Indexes;
    };

    uint32_t stringIndex(llvm::StringRef Text);
    uint32_t fileIndex(const llvm::DIFile *File);
    uint32_t locationIndex(const llvm::DILocation &Location, LocationTable &Table);
    void addLines(const Shape &Form, cobra_function &Description);

    template <typename T>
    const T *keep(llvm::ArrayRef<T> Items) {
        return Items.copy(Arena).data();
    }

    const llvm::Module &M;
    std::string Path;
    llvm::BumpPtrAllocator Arena;
    llvm::StringMap<uint32_t> StringIndexes;
    llvm::DenseMap<const llvm::DIFile *, uint32_t> FileIndexes;
    std::vector<const char *> Strings;
    std::vector<cobra_function> Functions;
};

} // namespace cobra

#endif
