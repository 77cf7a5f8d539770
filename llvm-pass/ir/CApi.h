// The C layers below the plugin.
#ifndef COBRA_LLVM_PASS_IR_CAPI_H
#define COBRA_LLVM_PASS_IR_CAPI_H

#include "llvm/ADT/Twine.h"
#include "llvm/Support/ErrorHandling.h"

#include <memory>

extern "C" {
#include "analysis/block_match.h"
#include "path-numbering/cuts.h"
#include "path-numbering/placement.h"
#include "profile/flow.h"
#include "profile/machine.h"
#include "runtime/core/abi.h"
}

namespace cobra {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T *)>;

// Calls a C function whose failure leaves no way on, such as running out of memory.
template <typename Callee, typename... Arguments>
auto must(Callee Call, Arguments... Given) {
    cobra_error Error;
    auto Result = Call(Given..., &Error);
    if (!Result)
        llvm::report_fatal_error(llvm::Twine("cobra: ") + Error.message, /*gen_crash_diag=*/false);
    return Result;
}

} // namespace cobra

#endif
