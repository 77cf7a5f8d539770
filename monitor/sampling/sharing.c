#include "monitor/sampling/sharing.h"

#include <stdlib.h>

#include "profile/observations/facts.h"

/* A sample does not give the size of its access; fields are seldom smaller than this word. */
enum { LINE_BYTES = 64, WORD_BYTES = 4, WORDS = LINE_BYTES / WORD_BYTES };

/* A contended line is sampled often enough to hold its place among this many. */
enum { LINE_BITS = 10 };

#define SEVERAL_THREADS UINT32_MAX

struct cobra_shared_line {
    uint64_t number;
    uint32_t pid;
    uint32_t users[WORDS]; /* a thread, SEVERAL_THREADS, or zero */
};

unsigned cobra_sharing_note(cobra_sharing_tracker *tracker, uint32_t pid, uint32_t tid,
                            uint64_t address) {
    if (!address)
        return COBRA_SHARING_UNKNOWN;
    if (!tracker->lines && !(tracker->lines = calloc(1U << LINE_BITS, sizeof *tracker->lines)))
        return COBRA_SHARING_UNKNOWN;
    uint64_t number = address / LINE_BYTES;
    struct cobra_shared_line *line =
        &tracker->lines[(number + pid) * 0x9e3779b97f4a7c15ULL >> (64 - LINE_BITS)];
    if (line->number != number || line->pid != pid)
        *line = (struct cobra_shared_line){.number = number, .pid = pid};
    uint32_t *user = &line->users[address % LINE_BYTES / WORD_BYTES];
    *user = !*user || *user == tid ? tid : SEVERAL_THREADS;
    if (*user == SEVERAL_THREADS)
        return COBRA_SHARING_TRUE;
    for (unsigned word = 0; word < WORDS; word++)
        if (line->users[word] && line->users[word] != tid)
            return COBRA_SHARING_FALSE;
    return COBRA_SHARING_UNKNOWN;
}
