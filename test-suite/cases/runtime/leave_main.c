/* Linked with --wrap=main, it runs a program in a second thread once the main one has left. */
#include "scenario.h"

int __real_main(int argc, char **argv);

static pthread_t main_thread;
static int argument_count;

static void *go_on(void *argv) {
    join(main_thread);
    exit(__real_main(argument_count, argv));
}

int __wrap_main(int argc, char **argv) {
    main_thread = pthread_self();
    argument_count = argc;
    start(go_on, argv);
    pthread_exit(NULL);
}
