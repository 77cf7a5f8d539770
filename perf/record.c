#include "perf/record.h"

#include <string.h>

#include "support/saturate.h"

#define WORD sizeof(uint64_t)

/* Newer than the oldest kernel headers that we build with. */
#define BRANCH_COUNTERS (1U << 19)

/* What `sample_id_all` appends to every record but a sample. */
#define TRAILER_FIELDS                                                                             \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |                 \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static uint64_t take_word(cobra_cursor *in) {
    return cobra_take_fixed(in, WORD);
}

static uint32_t take_half(cobra_cursor *in) {
    return (uint32_t)cobra_take_fixed(in, sizeof(uint32_t));
}

static uint64_t take_if(cobra_cursor *in, uint64_t is_present) {
    return is_present ? take_word(in) : 0;
}

static const uint8_t *take_words(cobra_cursor *in, uint64_t count, uint64_t each) {
    return cobra_take_bytes(in, cobra_saturating_multiply(count, each * WORD));
}

static unsigned bit_count(uint64_t bits) {
    return (unsigned)__builtin_popcountll(bits);
}

static void take_counts(cobra_cursor *in, uint64_t format, cobra_sample *sample) {
    uint64_t value_or_members = take_word(in);
    sample->time_enabled = take_if(in, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
    sample->time_running = take_if(in, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
    unsigned extras = bit_count(format & (PERF_FORMAT_ID | COBRA_PERF_FORMAT_LOST));
    if (format & PERF_FORMAT_GROUP)
        take_words(in, value_or_members, 1 + extras);
    else
        take_words(in, 1, extras);
}

static void take_branches(cobra_cursor *in, uint64_t options, cobra_sample *sample) {
    sample->branch_count = take_word(in);
    take_if(in, options & PERF_SAMPLE_BRANCH_HW_INDEX);
    sample->branches =
        take_words(in, sample->branch_count, sizeof(struct perf_branch_entry) / WORD);
    if (options & BRANCH_COUNTERS)
        take_words(in, sample->branch_count, 1);
}

static cobra_cursor take_registers(cobra_cursor *in, uint64_t mask) {
    bool are_there = take_word(in) != PERF_SAMPLE_REGS_ABI_NONE;
    const uint8_t *first = are_there ? take_words(in, bit_count(mask), 1) : NULL;
    return (cobra_cursor){first, first ? in->next : NULL, false};
}

static cobra_cursor take_stack(cobra_cursor *in) {
    uint64_t room = take_word(in);
    const uint8_t *bytes = cobra_take_bytes(in, room);
    uint64_t size = take_if(in, room);
    return (cobra_cursor){bytes, bytes ? bytes + (size < room ? size : room) : NULL, false};
}

static void take_variable_fields(cobra_cursor *in, const struct perf_event_attr *attr,
                                 cobra_sample *sample) {
    uint64_t fields = attr->sample_type;
    if (fields & PERF_SAMPLE_READ)
        take_counts(in, attr->read_format, sample);
    if (fields & PERF_SAMPLE_CALLCHAIN)
        take_words(in, take_word(in), 1);
    if (fields & PERF_SAMPLE_RAW)
        cobra_take_bytes(in, take_half(in));
    if (fields & PERF_SAMPLE_BRANCH_STACK)
        take_branches(in, attr->branch_sample_type, sample);
    if (fields & PERF_SAMPLE_REGS_USER)
        sample->registers = take_registers(in, attr->sample_regs_user);
    if (fields & PERF_SAMPLE_STACK_USER)
        sample->stack = take_stack(in);
}

/* We use none of these, but a record that is too short for them is damaged. */
static void skip_last_fields(cobra_cursor *in, const struct perf_event_attr *attr) {
    uint64_t fields = attr->sample_type;
    take_if(in, fields & PERF_SAMPLE_TRANSACTION);
    if (fields & PERF_SAMPLE_REGS_INTR)
        take_registers(in, attr->sample_regs_intr);
    take_words(in, 1,
               bit_count(fields & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
                                   PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)));
    if (fields & PERF_SAMPLE_AUX)
        cobra_take_bytes(in, take_word(in));
}

static void take_thread(cobra_cursor *in, cobra_perf_record *record) {
    record->pid = take_half(in);
    record->tid = take_half(in);
}

static void take_sample(cobra_cursor *in, const struct perf_event_attr *attr,
                        cobra_perf_record *record) {
    uint64_t fields = attr->sample_type;
    cobra_sample *sample = &record->sample;
    record->kind = COBRA_PERF_SAMPLE;
    *sample = (cobra_sample){0};
    take_if(in, fields & PERF_SAMPLE_IDENTIFIER);
    sample->ip = take_if(in, fields & PERF_SAMPLE_IP);
    if (fields & PERF_SAMPLE_TID)
        take_thread(in, record);
    record->time = take_if(in, fields & PERF_SAMPLE_TIME);
    sample->address = take_if(in, fields & PERF_SAMPLE_ADDR);
    take_words(in, 1,
               bit_count(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)));
    sample->period = take_if(in, fields & PERF_SAMPLE_PERIOD);
    if (!(fields & PERF_SAMPLE_PERIOD) && !attr->freq)
        sample->period = attr->sample_period;
    take_variable_fields(in, attr, sample);
    sample->weight = take_if(in, fields & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));
    if (fields & PERF_SAMPLE_WEIGHT_STRUCT)
        sample->weight = (uint32_t)sample->weight; /* the rest times the whole instruction */
    sample->data_source = take_if(in, fields & PERF_SAMPLE_DATA_SRC);
    skip_last_fields(in, attr);
}

/* Cuts the trailer off the end of `in`, and gives its time. */
static uint64_t cut_trailer(cobra_cursor *in, const struct perf_event_attr *attr) {
    uint64_t fields = attr->sample_id_all ? attr->sample_type & TRAILER_FIELDS : 0;
    size_t size = bit_count(fields) * WORD;
    if (!cobra_cursor_require(in, size <= cobra_cursor_left(in)))
        return 0;
    cobra_cursor trailer = {in->end - size, in->end, false};
    in->end = trailer.next;
    take_if(&trailer, fields & PERF_SAMPLE_TID);
    return take_if(&trailer, fields & PERF_SAMPLE_TIME);
}

static void take_file_identity(cobra_cursor *in, uint16_t misc, cobra_mapping *mapping) {
    if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        mapping->build_id.size = (uint8_t)take_half(in);
        const uint8_t *bytes = cobra_take_bytes(in, COBRA_BUILD_ID_BYTES);
        if (cobra_cursor_require(in, mapping->build_id.size <= COBRA_BUILD_ID_BYTES))
            memcpy(mapping->build_id.bytes, bytes, COBRA_BUILD_ID_BYTES);
        return;
    }
    take_word(in); /* the device */
    mapping->inode = take_word(in);
    take_word(in); /* the inode's generation */
}

static void take_mapping(cobra_cursor *in, struct perf_event_header header,
                         cobra_perf_record *record) {
    cobra_mapping *mapping = &record->mapping;
    record->kind = COBRA_PERF_MAPPING;
    *mapping = (cobra_mapping){.is_code = !(header.misc & PERF_RECORD_MISC_MMAP_DATA)};
    take_thread(in, record);
    mapping->start = take_word(in);
    mapping->size = take_word(in);
    mapping->offset = take_word(in);
    if (header.type == PERF_RECORD_MMAP2) {
        take_file_identity(in, header.misc, mapping);
        take_word(in); /* the protection and the flags */
    }
    mapping->path = (const char *)in->next;
    cobra_cursor_require(in, memchr(in->next, 0, cobra_cursor_left(in)));
}

static void take_fork(cobra_cursor *in, cobra_perf_record *record) {
    record->pid = take_half(in);
    record->parent = take_half(in);
    take_word(in); /* the two threads */
    record->kind = record->pid == record->parent ? COBRA_PERF_OTHER : COBRA_PERF_FORK;
}

bool cobra_perf_decode(const struct perf_event_attr *attr, const uint8_t *bytes, size_t size,
                       cobra_perf_record *record) {
    struct perf_event_header header;
    if (size < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    cobra_cursor in = {bytes + sizeof header, bytes + size, false};
    *record = (cobra_perf_record){
        .in_user_mode = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER,
        .ip_is_exact = header.misc & PERF_RECORD_MISC_EXACT_IP,
    };
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        take_sample(&in, attr, record);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        record->time = cut_trailer(&in, attr);
        take_mapping(&in, header, record);
        break;
    case PERF_RECORD_FORK:
        record->time = cut_trailer(&in, attr);
        take_fork(&in, record);
        break;
    case PERF_RECORD_COMM:
        record->time = cut_trailer(&in, attr);
        take_thread(&in, record);
        if (header.misc & PERF_RECORD_MISC_COMM_EXEC)
            record->kind = COBRA_PERF_EXEC;
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        take_if(&in, header.type == PERF_RECORD_LOST); /* the event's id */
        record->kind = header.type == PERF_RECORD_LOST ? COBRA_PERF_LOST : COBRA_PERF_LOST_SAMPLES;
        record->lost = take_word(&in);
        break;
    case PERF_RECORD_THROTTLE:
        record->kind = COBRA_PERF_THROTTLE;
        break;
    default:
        break;
    }
    return !in.failed;
}

uint64_t cobra_perf_event_id(const struct perf_event_attr *attr, const uint8_t *bytes,
                             size_t size) {
    struct perf_event_header header;
    uint64_t fields = attr->sample_type;
    if (size < sizeof header || !(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)))
        return 0;
    memcpy(&header, bytes, sizeof header);
    cobra_cursor in = {bytes + sizeof header, bytes + size, false};
    if (fields & PERF_SAMPLE_IDENTIFIER)
        fields = 0; /* it is first in a sample, and last in the others */
    if (header.type == PERF_RECORD_SAMPLE) {
        uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
        take_words(&in, 1, bit_count(fields & before));
        return take_word(&in);
    }
    size_t from_end = (1 + bit_count(fields & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU))) * WORD;
    if (!attr->sample_id_all || from_end > cobra_cursor_left(&in))
        return 0;
    in.next = in.end - from_end;
    return take_word(&in);
}
