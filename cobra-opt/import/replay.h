/* Follows a recording's processes through their forks and mappings, and opens their binaries. */
#ifndef COBRA_OPT_IMPORT_REPLAY_H
#define COBRA_OPT_IMPORT_REPLAY_H

#include "binary/code_map.h"
#include "cobra-opt/import/history.h"

/* One build of a file that the recording names. */
typedef struct {
    const char *path;     /* as recorded */
    cobra_binary *binary; /* NULL if it cannot be opened */
    cobra_error fault;    /* why not, or that the file is another build by now; else empty */
    bool is_wanted;       /* for `examine` to set: the code maps are to have it */
} cobra_recorded_binary;

/* `examine` is called once for each binary, and `visit` for each record that is not a mapping, a
 * fork, an exec or a loss. */
typedef struct {
    bool (*examine)(void *context, cobra_recorded_binary *file, cobra_error *error);
    bool (*visit)(void *context, const cobra_code_map *code, const cobra_event *event,
                  const cobra_perf_record *record, cobra_error *error);
    void *context;
} cobra_replay_visitor;

bool cobra_replay(const cobra_perf_history *history, cobra_replay_visitor visitor,
                  cobra_error *error);

#endif
