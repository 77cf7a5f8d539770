/* Counts one batch in each of two threads and in a child, and uses little of libc. */
#include "scenario.h"

int main(void) {
    join(start(work_once, NULL));
    reap(fork_to(work_once, NULL));
    work(1);
    return 0;
}
