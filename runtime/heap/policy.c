#include "runtime/heap/policy.h"

__attribute__((weak))
const cobra_heap_choices cobra_heap_policy = {COBRA_HEAP_USUAL_LIMITS, .uses_huge_pages = true};
