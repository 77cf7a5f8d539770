/* All that an adaptive image links: it finds the agent, and tells it of the image. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "runtime/core/launch.h"
#include "runtime/relink/abi.h"
#include "runtime/relink/agent.h"

/* Long loops read it all the time, so it shares its line with nothing that is written. */
__attribute__((aligned(64))) uint32_t COBRA_EPOCH[16];

extern const char COBRA_BUILT_WITH[] __attribute__((weak, visibility("hidden")));
extern const char __ehdr_start[] __attribute__((visibility("hidden")));

static const cobra_agent *agent;

static bool is_set_to(const char *variable, const char *wanted) {
    const char *value = secure_getenv(variable);
    return value && cobra_text_equal(value, wanted);
}

static bool find_prefix(char prefix[PATH_MAX]) {
    cobra_process *process = cobra_process_get();
    uint64_t signal_mask = cobra_process_lock(process);
    const char *monitor = cobra_find_monitor(process, COBRA_BUILT_WITH ? COBRA_BUILT_WITH : "");
    cobra_process_unlock(process, signal_mask);
    if (!monitor || !realpath(monitor, prefix))
        return false;
    *strrchr(prefix, '/') = '\0';
    char *bin = strrchr(prefix, '/');
    if (bin)
        *bin = '\0';
    return bin;
}

/* Looked up, since a static link warns of any mention of dlopen. */
static void *open_library(const char *path) {
    void *(*open)(const char *, int) = (void *(*)(const char *, int))dlsym(RTLD_DEFAULT, "dlopen");
    return open ? open(path, RTLD_NOW | RTLD_NODELETE) : NULL;
}

static void join_agent(void) {
    static char prefix[PATH_MAX], room[PATH_MAX];
    if (!getauxval(AT_BASE)) {
        cobra_log_no_relinking("a static program cannot load code");
        return;
    }
    void *library = NULL;
    if (find_prefix(prefix)) {
        cobra_text path = cobra_text_in(room, sizeof room);
        cobra_text_add(&path, prefix);
        cobra_text_add(&path, "/" COBRA_AGENT_FILE);
        library = open_library(path.start);
    }
    agent = library ? dlsym(library, COBRA_AGENT_SYMBOL) : NULL;
    if (agent) {
        agent->add_image(__ehdr_start, COBRA_EPOCH, prefix);
        return;
    }
    dlerror();
    cobra_log_no_relinking("COBRA and its compiler are missing; put its bin folder on PATH, or set "
                           "COBRA_MONITOR to its cobra-monitor");
}

__attribute__((constructor(101))) static void start(void) {
    int kept = errno;
    if (!getauxval(AT_SECURE) && !is_set_to("COBRA_MONITOR", "0") &&
        !is_set_to("COBRA_CODE_VERSION", "base"))
        join_agent();
    errno = kept;
}

__attribute__((destructor(101))) static void stop(void) {
    if (agent)
        agent->remove_image(__ehdr_start);
}
