/* uthash, set up so that running out of memory is an error and not an exit. */
#ifndef COBRA_SUPPORT_HASH_TABLE_H
#define COBRA_SUPPORT_HASH_TABLE_H

#include <xxhash.h>

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, length, hash) ((hash) = (unsigned)XXH3_64bits(key, length))
#include <uthash.h>

/* After a HASH_ADD: whether there was memory for it. */
#define COBRA_HASH_ADDED(handle) ((handle).tbl != NULL)

/* Empties a table whose handle is `hh`, and calls `release` on each item. */
#define COBRA_HASH_RELEASE(head, release)                                                          \
    do {                                                                                           \
        __typeof__(head) item = (head), later;                                                     \
        HASH_CLEAR(hh, head);                                                                      \
        for (; item; item = later) {                                                               \
            later = item->hh.next;                                                                 \
            release(item);                                                                         \
        }                                                                                          \
    } while (0)

#endif
