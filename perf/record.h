/* Decodes the records that the kernel writes: the same in a live ring and in a perf.data file. */
#ifndef COBRA_PERF_RECORD_H
#define COBRA_PERF_RECORD_H

#include <linux/perf_event.h>

#include "support/bytes.h"

/* A `read_format` that is newer than the oldest kernel headers that we build with. */
#define COBRA_PERF_FORMAT_LOST (1U << 4)

/* A field that the event did not ask for is zero. */
typedef struct {
    uint64_t ip, address, period;
    uint64_t weight;      /* the load's latency, in cycles */
    uint64_t data_source; /* a perf_mem_data_src */
    uint64_t time_enabled, time_running;
    uint64_t cycles; /* the period as it was recorded, once a reader has made that a time */
    uint64_t branch_count;
    const uint8_t *branches; /* perf_branch_entry, perhaps unaligned */
    cobra_cursor registers;  /* the words of user mode's */
    cobra_cursor stack;      /* the top of user mode's */
} cobra_sample;

#define COBRA_BUILD_ID_BYTES 20

typedef struct {
    uint8_t size; /* zero if there is none */
    uint8_t bytes[COBRA_BUILD_ID_BYTES];
} cobra_build_id;

typedef struct {
    uint64_t start, size, offset;
    uint64_t inode; /* or zero */
    cobra_build_id build_id;
    bool is_code;
    const char *path;
} cobra_mapping;

typedef enum {
    COBRA_PERF_OTHER,
    COBRA_PERF_SAMPLE,
    COBRA_PERF_MAPPING,
    COBRA_PERF_FORK, /* of a process, not of a thread */
    COBRA_PERF_EXEC,
    COBRA_PERF_LOST,         /* for want of room in the ring */
    COBRA_PERF_LOST_SAMPLES, /* by the hardware */
    COBRA_PERF_THROTTLE,
} cobra_perf_kind;

/* Its pointers lead into the bytes that it was decoded from. */
typedef struct {
    cobra_perf_kind kind;
    uint32_t pid, tid;
    uint64_t time;
    bool in_user_mode, ip_is_exact;
    union {
        cobra_sample sample;
        cobra_mapping mapping;
        uint32_t parent; /* of a fork */
        uint64_t lost;
    };
} cobra_perf_record;

/* Decodes one whole record, header included, of the event `attr`. False if it is malformed. */
bool cobra_perf_decode(const struct perf_event_attr *attr, const uint8_t *bytes, size_t size,
                       cobra_perf_record *record);

/* The id of the event that wrote a record, or zero. The events of one recording all keep it in the
 * same place, so `attr` may be any of them. */
uint64_t cobra_perf_event_id(const struct perf_event_attr *attr, const uint8_t *bytes, size_t size);

#endif
