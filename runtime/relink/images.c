#include "runtime/relink/images.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "runtime/relink/privacy.h"
#include "runtime/relink/slots.h"

/* A constructor that forks holds the loader's lock, which a load may be waiting for. */
enum { FORK_PATIENCE_SECONDS = 1 };

typedef struct {
    uint32_t *epoch;
    uint32_t installed; /* the version that may have filled slots */
    bool is_on_trial;
} image_state;

static cobra_version_list version_list;
static image_state states[COBRA_MOST_IMAGES];

/* `changing` guards those two, and is never held while the loader is called. */
static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER, loading = PTHREAD_MUTEX_INITIALIZER;
static bool fork_holds_loading;

static void publish_and_unlock(cobra_control_block *control) {
    if (control)
        control->version_list = version_list;
    pthread_mutex_unlock(&changing);
}

static cobra_listed_image *find_image(uint64_t token) {
    for (int i = 0; i < COBRA_MOST_IMAGES; i++)
        if (version_list.images[i].token == token)
            return &version_list.images[i];
    return NULL;
}

static image_state *state_of(const cobra_listed_image *image) {
    return &states[image - version_list.images];
}

void cobra_images_add(cobra_control_block *control, const void *header, uint32_t *epoch) {
    static uint64_t last_token;
    pthread_mutex_lock(&changing);
    cobra_listed_image *image = find_image(0);
    /* By the clock, so that code for another process is refused too. */
    last_token = last_token ? last_token + 1 : control->start_ns;
    if (image) {
        *image = (cobra_listed_image){last_token, (uintptr_t)header, COBRA_BASE_CODE, 0};
        *state_of(image) = (image_state){epoch, COBRA_BASE_CODE, false};
    }
    publish_and_unlock(control);
}

void cobra_images_remove(cobra_control_block *control, const void *header) {
    pthread_mutex_lock(&changing);
    for (int i = 0; i < COBRA_MOST_IMAGES; i++) {
        if (version_list.images[i].header == (uintptr_t)header) {
            version_list.images[i] = (cobra_listed_image){0};
            states[i].is_on_trial = false;
        }
    }
    publish_and_unlock(control);
}

static const cobra_version_table *table_of(uint32_t version) {
    return version == COBRA_BASE_CODE ? NULL : (void *)version_list.versions[version].table;
}

static void nudge(const cobra_listed_image *image) {
    __atomic_fetch_add(state_of(image)->epoch, 1, __ATOMIC_SEQ_CST);
}

static const char *install(cobra_listed_image *image, uint32_t version, cobra_request_kind kind) {
    image_state *state = state_of(image);
    if (version != COBRA_BASE_CODE && (version >= version_list.version_count ||
                                       version_list.versions[version].token != image->token))
        return "that version is not for this build";
    if (cobra_swap_slots(table_of(state->installed), table_of(version), kind))
        return "the system does not let the program change its own code";
    nudge(image);
    state->installed = version;
    state->is_on_trial = kind != COBRA_ASK_SETTLE;
    if (!state->is_on_trial)
        image->settled = version;
    return NULL;
}

static const char *list_version(const cobra_request *asked, const cobra_version_table *table) {
    if (!table || table->token != asked->token)
        return "that version is not for this build";
    if (version_list.version_count == COBRA_MOST_VERSIONS)
        return "the code cache is full";
    version_list.versions[version_list.version_count++] = (cobra_listed_version){
        asked->token, asked->id, asked->address, asked->size, (uintptr_t)table};
    return NULL;
}

/* A version has no constructor, so none of it runs before it is checked. It reaches the program by
 * relative addresses, which hold only at the address that it was linked for. */
static const char *load(cobra_control_block *control, const cobra_request *asked) {
    static char folder[PATH_MAX], path[PATH_MAX + 32];
    snprintf(folder, sizeof folder, "%.*s", PATH_MAX - 1, control->folder);
    snprintf(path, sizeof path, COBRA_VERSION_FILE, folder, asked->id);
    if (!cobra_is_private_folder(folder) || !cobra_is_own_file(path))
        return "the code is not in a private place";
    void *library = dlopen(path, RTLD_NOW);
    struct link_map *map;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map))
        return dlerror();
    const cobra_version_table *table = dlsym(library, COBRA_SPELL(COBRA_VERSION_TABLE));
    pthread_mutex_lock(&changing);
    const char *problem =
        map->l_addr ? "the place for the code was taken meanwhile" : list_version(asked, table);
    publish_and_unlock(control);
    if (problem)
        dlclose(library);
    return problem;
}

/* Pages that are all zeros stay untouched. */
static void copy_words(uint64_t *to, const cobra_request *asked) {
    volatile uint64_t *from = (uint64_t *)asked->address;
    for (uint64_t i = 0; i < asked->size; i++) {
        to[i] = asked->kind == COBRA_ASK_GATHER ? *(volatile uint64_t *)to[i] : from[i];
        if (to[i] && asked->kind == COBRA_ASK_TAKE)
            from[i] = 0;
    }
}

static const char *change(cobra_control_block *control, const cobra_request *asked) {
    cobra_listed_image *image = asked->token ? find_image(asked->token) : NULL;
    if (!image)
        return "the library has been unloaded";
    if (asked->kind < COBRA_ASK_NUDGE)
        return install(image, asked->version, asked->kind);
    if (asked->kind > COBRA_ASK_TAKE || asked->size > COBRA_CONTROL_WORDS)
        return "the request is not understood";
    if (asked->kind == COBRA_ASK_NUDGE)
        nudge(image);
    else
        copy_words(control->words, asked);
    return NULL;
}

void cobra_images_serve(cobra_control_block *control) {
    cobra_request asked = control->request;
    const char *problem;
    if (prctl(PR_GET_DUMPABLE) != 1) {
        problem = "the process has changed its user, or forbids access to its memory";
    } else if (asked.kind == COBRA_ASK_LOAD) {
        pthread_mutex_lock(&loading);
        problem = load(control, &asked);
        pthread_mutex_unlock(&loading);
    } else {
        pthread_mutex_lock(&changing);
        problem = change(control, &asked);
        publish_and_unlock(control);
    }
    snprintf(control->problem, sizeof control->problem, "%s", problem ? problem : "");
}

bool cobra_images_are_on_trial(void) {
    bool is_any = false;
    pthread_mutex_lock(&changing);
    for (int i = 0; i < COBRA_MOST_IMAGES; i++)
        is_any |= states[i].is_on_trial;
    pthread_mutex_unlock(&changing);
    return is_any;
}

void cobra_images_end_trials(cobra_control_block *control) {
    pthread_mutex_lock(&changing);
    for (int i = 0; i < COBRA_MOST_IMAGES; i++)
        if (states[i].is_on_trial)
            install(&version_list.images[i], version_list.images[i].settled, COBRA_ASK_SETTLE);
    publish_and_unlock(control);
}

void cobra_images_hold(void) {
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += FORK_PATIENCE_SECONDS;
    bool has_loading = !pthread_mutex_timedlock(&loading, &limit);
    pthread_mutex_lock(&changing);
    fork_holds_loading = has_loading;
}

void cobra_images_release(bool is_child) {
    if (fork_holds_loading)
        pthread_mutex_unlock(&loading);
    else if (is_child)
        pthread_mutex_init(&loading, NULL);
    pthread_mutex_unlock(&changing);
}
