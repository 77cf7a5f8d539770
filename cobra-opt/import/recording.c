#include "cobra-opt/import/recording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* Far more than a PMU can count at once, with every tracepoint besides. */
enum { MOST_EVENTS = 8192 };

/* In a build id's header: the byte after the id gives its size. */
#define BUILD_ID_HAS_SIZE (1U << 15)

void cobra_recording_clear(cobra_recording *recording) {
    cobra_tally_clear(&recording->ids);
    cobra_tally_clear(&recording->files);
    free(recording->build_ids.items);
    cobra_pool_clear(&recording->pool);
    free(recording->events);
    *recording = (cobra_recording){0};
}

bool cobra_fail_damaged(const char *part, cobra_error *error) {
    return cobra_fail(error, "%s is damaged; copy the file or record it again", part);
}

bool cobra_recording_add_event(cobra_recording *recording, cobra_cursor attr, cobra_cursor ids,
                               cobra_error *error) {
    size_t index = recording->event_count, size = cobra_cursor_left(&attr);
    if (size < PERF_ATTR_SIZE_VER0)
        return cobra_fail_damaged("its list of events", error);
    if (index == MOST_EVENTS)
        return cobra_fail(error, "it has more than %d events; record fewer", MOST_EVENTS);
    cobra_event *events = reallocarray(recording->events, index + 1, sizeof *events);
    if (!events)
        return cobra_out_of_memory(error);
    recording->events = events;
    cobra_event *event = &events[recording->event_count++];
    *event = (cobra_event){0};
    memcpy(&event->attr, attr.next, size < sizeof event->attr ? size : sizeof event->attr);
    snprintf(event->name, sizeof event->name, "type %u, config %#llx", event->attr.type,
             event->attr.config);
    while (cobra_cursor_left(&ids) >= sizeof(uint64_t)) {
        uint64_t *owner =
            cobra_tally_at(&recording->ids, cobra_take_fixed(&ids, sizeof(uint64_t)), 0, error);
        if (!owner || *owner)
            return owner && cobra_fail_damaged("its list of event ids", error);
        *owner = recording->event_count;
    }
    return true;
}

size_t cobra_recording_event_with_id(const cobra_recording *recording, uint64_t id) {
    uint64_t owner = cobra_tally_get(&recording->ids, id, 0);
    return owner ? owner - 1 : 0;
}

static uint32_t take_count(cobra_cursor *in) {
    return (uint32_t)cobra_take_fixed(in, sizeof(uint32_t));
}

/* Gives "" if the cursor fails. */
static const char *take_text(cobra_cursor *in, size_t size) {
    const uint8_t *text = cobra_take_bytes(in, size);
    return cobra_cursor_require(in, text && memchr(text, 0, size)) ? (const char *)text : "";
}

static void take_event_names(cobra_recording *recording, cobra_cursor *in) {
    uint32_t count = take_count(in), attr_size = take_count(in);
    for (size_t i = 0; i < count && i < recording->event_count && !in->failed; i++) {
        cobra_take_bytes(in, attr_size);
        uint64_t id_count = take_count(in);
        cobra_event *event = &recording->events[i];
        snprintf(event->name, sizeof event->name, "%s", take_text(in, take_count(in)));
        cobra_take_bytes(in, id_count * sizeof(uint64_t));
    }
}

static bool add_file(cobra_recording *recording, const char *path, cobra_build_id build_id,
                     cobra_error *error) {
    uint64_t *place = cobra_tally_at(&recording->files, XXH3_64bits(path, strlen(path)), 0, error);
    if (place && !*place && COBRA_PUSH(&recording->build_ids, build_id))
        *place = recording->build_ids.count;
    return (place && *place) || cobra_out_of_memory(error);
}

static bool take_build_id(cobra_recording *recording, cobra_cursor *in, cobra_error *error) {
    struct {
        struct perf_event_header header;
        uint32_t pid;
        uint8_t id[COBRA_BUILD_ID_BYTES], id_size, padding[3];
    } entry;
    const uint8_t *bytes = cobra_take_bytes(in, sizeof entry);
    if (!bytes)
        return true;
    memcpy(&entry, bytes, sizeof entry);
    const char *path = take_text(in, entry.header.size - sizeof entry);
    cobra_build_id id = {.size = entry.header.misc & BUILD_ID_HAS_SIZE ? entry.id_size
                                                                       : COBRA_BUILD_ID_BYTES};
    memcpy(id.bytes, entry.id, sizeof id.bytes);
    return !cobra_cursor_require(in, id.size <= sizeof id.bytes) ||
           add_file(recording, path, id, error);
}

bool cobra_recording_add_feature(cobra_recording *recording, uint64_t feature, cobra_cursor content,
                                 cobra_error *error) {
    if (feature == COBRA_FEATURE_EVENT_NAMES)
        take_event_names(recording, &content);
    if (feature == COBRA_FEATURE_PROCESSOR && cobra_cursor_left(&content))
        recording->is_intel = strstr(take_text(&content, take_count(&content)), "Intel");
    while (feature == COBRA_FEATURE_BUILD_IDS && cobra_cursor_left(&content))
        if (!take_build_id(recording, &content, error))
            return false;
    return !content.failed || cobra_fail_damaged("its header", error);
}

cobra_build_id cobra_recording_build_id(const cobra_recording *recording, const char *path) {
    uint64_t place = cobra_tally_get(&recording->files, XXH3_64bits(path, strlen(path)), 0);
    return place ? recording->build_ids.items[place - 1] : (cobra_build_id){0};
}
