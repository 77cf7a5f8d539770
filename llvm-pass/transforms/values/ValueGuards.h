// Guards one division, or one operation on memory: if (d == 10) x / 10, else x / d.
#ifndef COBRA_LLVM_PASS_TRANSFORMS_VALUES_VALUEGUARDS_H
#define COBRA_LLVM_PASS_TRANSFORMS_VALUES_VALUEGUARDS_H

#include "llvm-pass/transforms/values/ValueNotes.h"

namespace cobra {

bool canGuard(const ValueSite &Site);

// How many values, from the hottest on, are worth a guard.
size_t valuesToGuard(const ValueSite &Site);

void guardOperation(const ValueSite &Site, size_t ValueCount);

} // namespace cobra

#endif
