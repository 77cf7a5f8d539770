// Hot values, noted on the instructions that use them, so that they last until inlining is over.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_VALUES_VALUENOTES_H
#define COBRA_LLVM_PASS_TRANSFORMS_VALUES_VALUENOTES_H

#include "llvm-pass/feedback/Evidence.h"
#include "llvm-pass/ir/Notes.h"

#include "llvm/Analysis/LoopInfo.h"

namespace cobra {

// Its subject is a 64-bit integer or a function. Its figures are its share of the site's
// executions, split over the phases; there is only one if they are unknown.
using HotValue = NoteRow;

double shareOf(const HotValue &Hot);

// Hottest first.
struct ValueNote {
    Note Values;

    static ValueNote of(const llvm::Instruction &I) { return {noteOn(I)}; }
    static bool isOn(const llvm::Instruction &I);

    // The share of `Hot` among the noted values, within one phase.
    double shareWithin(const HotValue &Hot, unsigned Phase) const;

    // This note, for just the phases in which the site of `Other` had the value `Held`.
    ValueNote given(const ValueNote &Other, const HotValue &Held) const;
};

void noteValues(const Evidence &Given);

enum class ValueKind { Target, Stride, Divisor, Size };

// A noted instruction as it is now.
struct ValueSite {
    llvm::Instruction *At;
    ValueKind Kind;
    llvm::Value *Operand;
    ValueNote Note; // with values of the operand's type, and only those that code may assume

    // Nothing if there is no note, or if the operand has become a constant.
    static std::optional<ValueSite> of(llvm::Instruction &I, const llvm::LoopInfo &Loops);

    // For remarks: "divisor", and "10, 7".
    const char *noun() const;
    std::string spell(size_t ValueCount) const;
};

} // namespace cobra

#endif
