#include "monitor/sampling/process.h"

#include <stdlib.h>
#include <string.h>

#include "monitor/contexts/tracer.h"

/* Choosing opens many events, and the processes of one folder nearly always ask for the same. */
static const cobra_event_choice *choice_for(const char *events) {
    static char *last_events;
    static cobra_event_choice last_choice;
    if (!last_events || strcmp(last_events, events) != 0) {
        cobra_choose_events(&cobra_this_machine, events, NULL, &last_choice);
        free(last_events);
        last_events = strdup(events);
    }
    return &last_choice;
}

cobra_process_sampler *cobra_process_sampler_new(pid_t pid, const char *events) {
    cobra_process_sampler *sampler = calloc(1, sizeof *sampler);
    if (sampler) {
        sampler->pid = pid;
        sampler->choice = *choice_for(events ? events : "");
    }
    return sampler;
}

void cobra_process_sampler_free(cobra_process_sampler *sampler) {
    if (!sampler)
        return;
    cobra_watcher_clear(&sampler->watcher);
    cobra_attribution_clear(&sampler->attribution);
    cobra_code_map_clear(&sampler->code);
    cobra_code_map_clear(&sampler->all_code);
    free(sampler);
}

void cobra_process_sampler_add_image(cobra_process_sampler *sampler, const cobra_known_unit *units,
                                     size_t unit_count) {
    for (size_t i = 0; i < unit_count; i++)
        cobra_point_index_add(&sampler->attribution.points, units[i].unit, units[i].checksum);
    cobra_code_map_read(&sampler->code, sampler->pid);
    if (!sampler->wants_contexts && cobra_code_map_wants_contexts(&sampler->code)) {
        sampler->wants_contexts = true;
        cobra_tracer_read_code(&sampler->all_code, sampler->pid);
    }
}

void cobra_check_events(const char *events) {
    cobra_event_choice choice;
    if (events)
        cobra_choose_events(&cobra_this_machine, events, stderr, &choice);
}
