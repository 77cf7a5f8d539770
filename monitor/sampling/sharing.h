/* Tells true from false sharing, by which threads were sampled at which words of a cache line. */
#ifndef COBRA_MONITOR_SAMPLING_SHARING_H
#define COBRA_MONITOR_SAMPLING_SHARING_H

#include <stdint.h>

/* A zeroed tracker has seen nothing. Its owner frees `lines`. */
typedef struct {
    struct cobra_shared_line *lines;
} cobra_sharing_tracker;

/* Notes an access, and gives the COBRA_SHARING_* that its line has shown so far: true if another
 * thread was seen at this word, false if only at others. */
unsigned cobra_sharing_note(cobra_sharing_tracker *tracker, uint32_t pid, uint32_t tid,
                            uint64_t address);

#endif
