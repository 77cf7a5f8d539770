// Writes one function's counts as LLVM's profile metadata.
#ifndef COBRA_LLVM_PASS_FEEDBACK_ANNOTATE_H
#define COBRA_LLVM_PASS_FEEDBACK_ANNOTATE_H

#include "llvm-pass/feedback/Counts.h"
#include "llvm-pass/feedback/Training.h"

#include "llvm/Analysis/ProfileSummaryInfo.h"

namespace cobra {

struct WeightContext {
    const Training &Trained;
    const llvm::ProfileSummaryInfo &Summary;
    bool IsPartial;
};

void setWeights(const Shape &Form, const Counts &Known, const WeightContext &Context);

} // namespace cobra

#endif
