/* uthash with short chains, for tables that the monitor searches on cold caches. There each link
 * costs a miss, and uthash lets a chain grow to ten. */
#ifndef COBRA_SUPPORT_SPARSE_HASH_TABLE_H
#define COBRA_SUPPORT_SPARSE_HASH_TABLE_H

#include "support/hash_table.h"

#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 4U

#endif
