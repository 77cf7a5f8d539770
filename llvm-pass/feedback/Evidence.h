// All that training knows of one function, while the function still has the shape that was counted.
#ifndef COBRA_LLVM_PASS_FEEDBACK_EVIDENCE_H
#define COBRA_LLVM_PASS_FEEDBACK_EVIDENCE_H

#include "llvm-pass/feedback/Counts.h"
#include "llvm-pass/feedback/Training.h"
#include "llvm-pass/feedback/Stalls.h"

#include "llvm/Analysis/ProfileSummaryInfo.h"

namespace cobra {

struct Evidence {
    const Shape &Form;
    const Counts &Known;
    // What `Known` is the sum of. Empty if it was carried over from a different body, where the
    // indexes of paths and points mean nothing.
    llvm::ArrayRef<const cobra_record *> Exact;
    const cobra_facts &Facts; // of the same stretch of training
    const Stalls &Stalled;    // likewise; Stalled.of(*this) lists the function's own
    const Training &Trained;
    const llvm::ProfileSummaryInfo &Summary;
};

} // namespace cobra

#endif
