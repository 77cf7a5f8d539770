/* The policy of -fcobra-disable=pages. */
#include "runtime/heap/abi.h"
#include "runtime/heap/policy.h"

const char cobra_heap_small_pages = 0;
const cobra_heap_choices cobra_heap_policy = {COBRA_HEAP_USUAL_LIMITS};
