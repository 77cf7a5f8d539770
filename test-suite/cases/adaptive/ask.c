/* Makes requests of an adaptive process, as `cobra-opt relink` does.
 *   ask PID swap COUNT     takes each version, meter and the program's own code in turn
 *   ask PID load FOLDER ID loads a file as a version of the first image */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cobra-opt/relink/host/host.h"

static bool swap(cobra_host *host, int count, cobra_error *error) {
    const cobra_version_list *version_list = &host->control->version_list;
    /* The first version counts, and has no meters. */
    const uint32_t last = version_list->version_count - 1;
    const cobra_request turns[] = {
        {COBRA_ASK_SETTLE, .version = last},     {COBRA_ASK_SETTLE, .version = COBRA_BASE_CODE},
        {COBRA_ASK_TRY, .version = 0},           {COBRA_ASK_METER_VERSION, .version = last},
        {COBRA_ASK_METER_BASE, .version = last}, {COBRA_ASK_TRY, .version = 0},
    };
    int done = 0;
    for (; done < count; done++) {
        cobra_request request = turns[done % (sizeof turns / sizeof *turns)];
        request.token = version_list->versions[last].token;
        if (!cobra_host_ask(host, request, error))
            return false;
        usleep(500);
    }
    printf("%d swaps\n", done);
    return true;
}

static bool load(cobra_host *host, const char *folder, const char *id, cobra_error *error) {
    snprintf(host->control->folder, sizeof host->control->folder, "%s", folder);
    cobra_request request = {COBRA_ASK_LOAD, .token = host->control->version_list.images[0].token,
                             .id = strtoull(id, NULL, 16)};
    return cobra_host_ask(host, request, error);
}

int main(int argc, char **argv) {
    cobra_host host;
    cobra_error error = {"the board is taken"};
    if (argc > 3 && cobra_host_open(&host, atoi(argv[1]), &error) &&
        cobra_host_attach(&host, &error) && cobra_control_try_lock(host.control) &&
        (strcmp(argv[2], "swap") ? load(&host, argv[3], argv[4], &error)
                                 : swap(&host, atoi(argv[3]), &error)))
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
