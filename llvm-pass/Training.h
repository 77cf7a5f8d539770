// A profile, seen from one module: which of its units and records are about this code.
#ifndef COBRA_LLVM_PASS_TRAINING_H
#define COBRA_LLVM_PASS_TRAINING_H

#include "llvm-pass/Prepare.h"
#include "llvm-pass/Shape.h"

#include <map>

namespace cobra {

using Records = llvm::SmallVector<const cobra_record *, 2>;

// Equal for equal shapes. Sizes are part of it, so that a colliding hash cannot lead out of bounds.
inline auto shapeKey(const cobra_function &Function) {
    return std::tuple(Function.shape_hash, Function.graph.node_count,
                      cobra_graph_edge_count(&Function.graph), Function.site_count);
}

class Training {
public:
    static llvm::Expected<Training> load(const std::string &Path, const llvm::Module &M);

    // The same, with the counts and facts of these phases alone. No phases stand for the whole.
    Training during(llvm::ArrayRef<uint32_t> Phases) const;

    bool knowsFile() const { return !OwnUnits.empty(); }

    // Whether training left this function out on purpose.
    bool leftOut(const llvm::Function &F) const;
    bool leftOutAny() const;

    // Whether this file's training knew the function, and only with other bodies.
    bool hasChanged(const SourceFunction &Source) const;

    // The records to take the function's counts from; they have one shape. It is the function's own
    // if possible. Empty if there are none.
    Records recordsFor(const Shape &Form, uint32_t BodyHash) const;

    // The same, but empty unless they have the function's own shape.
    Records exactRecordsFor(const Shape &Form, uint32_t BodyHash) const;

    // The module's function with this call-target id, or null.
    llvm::Function *target(uint64_t Id) const;

    // What LLVM's value profiles call the function with this id; zero if it is unknown.
    uint64_t targetHash(uint64_t Id) const;

    llvm::ArrayRef<const cobra_record *> allRecords() const { return Listed; }
    const cobra_records &records() const { return *All; }

    // What the monitor, the memory model and `import` saw: by phase, and summed over the run.
    const cobra_observations &observations() const { return *Observed; }
    const cobra_facts &facts() const { return *Facts; }

private:
    Training(const llvm::Module &M, Owned<cobra_profile> Read, const cobra_observations &Seen);
    void setRecords(cobra_records *New);
    void findOwnUnits();
    void indexBodies();
    std::string presentName(const cobra_unit &Unit) const;

    const llvm::Module &M;
    std::shared_ptr<cobra_profile> Profile;
    std::shared_ptr<cobra_records> All;
    std::vector<const cobra_record *> Listed;
    const cobra_observations *Observed;
    std::shared_ptr<cobra_facts> Facts;
    llvm::SetVector<const cobra_unit *> OwnUnits;
    std::multimap<uint32_t, uint32_t> Bodies; // in the own units, by the hash of the name
};

} // namespace cobra

#endif
