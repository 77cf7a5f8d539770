/* cobra-monitor: gathers the phases and misses of the programs that count into one folder. */
#include <getopt.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "monitor/watch.h"
#include "perf/choice.h"

enum { WRONG_USAGE = 2 };

static const char HELP[] =
    "Usage: cobra-monitor FOLDER\n"
    "       cobra-monitor --check-events\n"
    "\n"
    "Records the phases and cache misses of the instrumented programs that write to the profile\n"
    "FOLDER, and exits a second after the last of them. Those programs start it themselves.\n"
    "\n"
    "  --check-events  warn about each event in COBRA_EVENTS that cannot be used, and exit\n"
    "  --help          show this text\n"
    "  --version       show the version\n";

/* A mapped file that has been cut reads as zeros from here on, which ends the watch on it. */
static void replace_lost_page(int number, siginfo_t *fault, void *context) {
    (void)context;
    size_t size = (size_t)getpagesize();
    void *page = (void *)((uintptr_t)fault->si_addr & -size);
    if (fault->si_code <= 0 || mmap(page, size, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
        _exit(128 + number);
}

/* It inherits a host's signal mask, ignored signals and limits. */
static void set_up_process(void) {
    for (int number = 1; number < NSIG; number++)
        signal(number, number == SIGPIPE || number == SIGXFSZ ? SIG_IGN : SIG_DFL);
    sigaction(SIGBUS,
              &(struct sigaction){.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO}, NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    struct rlimit files;
    if (!getrlimit(RLIMIT_NOFILE, &files)) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    setlocale(LC_CTYPE, "C.UTF-8");
}

static int wrong_usage(void) {
    fputs("Try 'cobra-monitor --help'.\n", stderr);
    return WRONG_USAGE;
}

/* The benchmark compares the two monitors by this option, which is no part of the interface. */
static bool choose_monitor(const char *name, cobra_monitor_kind *kind) {
    *kind = !strcmp(name, "vector") ? COBRA_MONITOR_VECTOR : COBRA_MONITOR_WORKING_SET;
    return *kind == COBRA_MONITOR_VECTOR || !strcmp(name, "working-set");
}

static int watch(const char *folder, cobra_monitor_kind kind) {
    cobra_error error;
    set_up_process();
    if (cobra_watch_folder(folder, kind, &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "cobra-monitor: %s\n", error.message);
    return EXIT_FAILURE;
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"check-events", no_argument, NULL, 'c'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"internal-monitor", required_argument, NULL, 'm'},
                                            {"version", no_argument, NULL, 'v'},
                                            {0}};
    cobra_monitor_kind kind = COBRA_DEFAULT_MONITOR;
    const char *events = getenv("COBRA_EVENTS");
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'h' || option == 'v')
            return fputs(option == 'h' ? HELP : "cobra-monitor " COBRA_VERSION "\n", stdout) < 0;
        if (option == 'c' && events)
            cobra_choose_events(&cobra_this_machine, events, stderr, &(cobra_event_choice){0});
        if (option == 'c')
            return EXIT_SUCCESS;
        if (option != 'm' || !choose_monitor(optarg, &kind))
            return wrong_usage();
    }
    if (optind + 1 == argc)
        return watch(argv[optind], kind);
    fputs("cobra-monitor: name one profile folder\n", stderr);
    return wrong_usage();
}
