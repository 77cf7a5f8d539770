#include "runtime/relink/agent.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <unistd.h>

#include "runtime/core/launch.h"
#include "runtime/relink/images.h"
#include "support/clock.h"

/* The pause between looks at the process doubles from the first to the second. */
enum { FIRST_PAUSE_MS = 20, LONGEST_PAUSE_MS = 1000, TRIAL_PAUSE_MS = 100 };

/* A process that does less, such as a child about to exec, is not worth a watcher. */
#define WORTH_WATCHING_NS (30 * COBRA_NS_PER_MS)

void __tsan_init(void) __attribute__((weak, visibility("default")));

static cobra_control_block *control; /* NULL if this process has no agent */
static bool wants_watcher;
static char command[PATH_MAX], log_file[PATH_MAX], cache[PATH_MAX], temporary[PATH_MAX];

/* The child of a raw clone runs no fork handler, and has its parent's control block. */
static bool has_control(void) {
    return control && control->pid == getpid();
}

static void start_watcher(void) {
    char pid[sizeof "2147483647"];
    snprintf(pid, sizeof pid, "%d", getpid());
    if (access(command, X_OK))
        cobra_log_no_relinking("cobra-opt is missing; install COBRA again");
    else if (!cobra_launch_helper(cobra_process_get(),
                                  (const char *[]){command, "relink", "--watch", pid, NULL}))
        cobra_log_no_relinking("this process would become the parent of its watcher; run "
                               "'cobra-opt relink --watch PID' yourself");
}

/* It opens nothing, since the program may count on the number of its next descriptor. The main
 * thread is listed until the process ends, but loses its working directory when it exits. */
static bool is_last_thread(void) {
    enum { LINKS_OF_FOLDER = 2 };
    struct stat threads;
    char folder;
    return !stat("/proc/self/task", &threads) && threads.st_nlink <= LINKS_OF_FOLDER + 2 &&
           readlink("/proc/self/cwd", &folder, 1) < 0 && errno == ENOENT;
}

static void end_abandoned_trials(void) {
    if (cobra_images_are_on_trial() && cobra_control_try_lock(control)) {
        cobra_images_end_trials(control);
        pthread_mutex_unlock(&control->lock);
    }
}

static void *answer_requests(void *unused) {
    pthread_setname_np(pthread_self(), "cobra-agent");
    control->agent = gettid();
    __atomic_store_n(&control->magic, COBRA_CONTROL_MAGIC, __ATOMIC_RELEASE);
    bool awaits_watcher = wants_watcher;
    for (long pause = FIRST_PAUSE_MS;;) {
        unsigned served = atomic_load(&control->answered);
        cobra_await_change(&control->asked, served,
                           cobra_images_are_on_trial() ? TRIAL_PAUSE_MS : pause);
        unsigned asked = atomic_load(&control->asked);
        if (asked != served) {
            cobra_images_serve(control);
            cobra_announce(&control->answered, asked);
            continue;
        }
        if (is_last_thread())
            return unused;
        end_abandoned_trials();
        if (awaits_watcher && cobra_clock_ns(CLOCK_PROCESS_CPUTIME_ID) >= WORTH_WATCHING_NS) {
            awaits_watcher = false;
            start_watcher();
        }
        pause = 2 * pause < LONGEST_PAUSE_MS ? 2 * pause : LONGEST_PAUSE_MS;
    }
}

static cobra_control_block *make_control(void) {
    int segment = shmget(IPC_PRIVATE, sizeof(cobra_control_block), S_IRUSR | S_IWUSR);
    if (segment < 0)
        return NULL;
    cobra_control_block *made = shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL);
    if (made == (void *)-1)
        return NULL;
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&shared, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&made->lock, &shared);
    made->pid = getpid();
    made->start_ns = cobra_clock_ns(CLOCK_MONOTONIC);
    snprintf(made->log, sizeof made->log, "%s", log_file);
    snprintf(made->cache, sizeof made->cache, "%s", cache);
    snprintf(made->temporary, sizeof made->temporary, "%s", temporary);
    return made;
}

static bool start_thread(void) {
    sigset_t all, kept;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &kept);
    bool ok = !pthread_create(&thread, NULL, answer_requests, NULL) && !pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &kept, NULL);
    return ok;
}

static void open_control(void) {
    control = make_control();
    cobra_images_end_trials(control);
    if (control && start_thread())
        return;
    if (control)
        shmdt(control);
    control = NULL;
    cobra_log_no_relinking("the system refuses a thread or a shared memory segment");
}

static void after_fork_in_parent(void) {
    cobra_images_release(false);
}

/* The thread sanitizer ends a forked child that starts a thread. */
static void after_fork_in_child(void) {
    int kept = errno;
    cobra_images_release(true);
    if (control)
        shmdt(control);
    control = NULL;
    if (__tsan_init)
        cobra_images_end_trials(NULL);
    else
        open_control();
    errno = kept;
}

static void note_path(char room[PATH_MAX], const char *path) {
    cobra_text text = cobra_text_in(room, PATH_MAX);
    if (path && *path && !cobra_add_absolute(&text, cobra_process_get(), path))
        room[0] = '\0';
}

/* Constructors call it, and the loader runs one at a time. */
static void add_image(const void *header, uint32_t *epoch, const char *prefix) {
    if (!command[0]) {
        snprintf(command, sizeof command, "%s/bin/cobra-opt", prefix);
        wants_watcher = cobra_wants_relinking();
        note_path(log_file, cobra_process_get()->log);
        note_path(cache, secure_getenv("COBRA_CACHE"));
        note_path(temporary, secure_getenv("TMPDIR"));
        open_control();
        pthread_atfork(cobra_images_hold, after_fork_in_parent, after_fork_in_child);
    }
    if (has_control())
        cobra_images_add(control, header, epoch);
}

static void remove_image(const void *header) {
    if (!control || has_control())
        cobra_images_remove(control, header);
}

__attribute__((visibility("default")))
const cobra_agent the_agent __asm__(COBRA_AGENT_SYMBOL) = {add_image, remove_image};
