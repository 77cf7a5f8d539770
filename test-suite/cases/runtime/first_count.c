/* Built plain, and linked with an instrumented probed.c, so that it picks the moment of a thread's
 * first count: that is when the runtime's slow path runs. */
#include "scenario.h"

#include "probed.h"

enum { OWN_ERRNO = 4242, CALL_KINDS = 7 };

static double foreign_spell(pair a, pair b, long double c) {
    return spell_pairs(a, b, c);
}

static WIDE bool quads_arrive(void) {
    return spell_quads((quad){1, 2, 3, 4}, (quad){5, 6, 7, 8}) == 12345678;
}

static bool has_quads(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx");
#else
    return true;
#endif
}

static bool arguments_arrive(long kind) {
    pair a = {1, 2}, b = {3, 4};
    switch (kind) {
    case 0:
        return spell_integers(1, 2, 3, 4, 5, 6) == 123456;
    case 1:
        return spell_doubles(1, 2, 3, 4, 5, 6, 7, 8) == 12345678;
    case 2:
        return spell_pairs(a, b, 5) == 12345;
    case 3:
        return !has_quads() || quads_arrive();
    case 4:
        return spell_list(3, 1.0, 2.0, 3.0) == 123;
    default:
        return sample_then_spell(kind == 5 ? spell_pairs : foreign_spell, a, b, (int)kind) == 12345;
    }
}

static void *call_first(void *kind) {
    errno = OWN_ERRNO;
    CHECK(arguments_arrive((long)kind) && errno == OWN_ERRNO);
    return NULL;
}

static void with_arguments(void) {
    for (long kind = 0; kind < CALL_KINDS; kind++)
        join(start(call_first, (void *)kind));
}

static void count_in_handler(int signal_number) {
    probed_work(signal_number == SIGUSR1);
}

/* Clang 16 makes larger frames at -O0. */
enum { SPARE_STACK = __clang_major__ == 16 ? 2048 : 1536 };

/* The page below the stack is a guard. The kernel's own frame takes up to the system's minimum. */
static void *signal_on_small_stack(void *unused) {
    size_t page = (size_t)getpagesize(), size = (size_t)sysconf(_SC_MINSIGSTKSZ) + SPARE_STACK;
    char *low = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(low, page, PROT_NONE) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = low + page, .ss_size = size}, NULL) == 0);
    raise(SIGUSR1);
    probed_work(1);
    return unused;
}

static void in_signal_handler(void) {
    struct sigaction action = {.sa_handler = count_in_handler, .sa_flags = SA_ONSTACK};
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
    join(start(signal_on_small_stack, NULL));
}

static _Thread_local volatile sig_atomic_t was_interrupted;

static void count_once_in_handler(int signal_number) {
    if (signal_number == SIGUSR1 && !was_interrupted)
        spell_integers(1, 2, 3, 4, 5, 6);
    was_interrupted = true;
}

/* The timer is set to go off at about the time when the thread holds the runtime's lock. */
static void *count_under_timer(void *delay) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1};
    event._sigev_un._tid = gettid();
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = (long)delay}, NULL) ==
          0);
    probed_work(1);
    while (!was_interrupted)
        sched_yield();
    timer_delete(timer);
    return NULL;
}

static void interrupted(void) {
    signal(SIGUSR1, count_once_in_handler);
    for (long i = 1; i <= number(0); i++)
        join(start(count_under_timer, (void *)(i * 100)));
}

static void *count_with_cancel_pending(void *has_counted) {
    pthread_cancel(pthread_self());
    probed_work(1);
    *(bool *)has_counted = true;
    pthread_testcancel();
    return NULL;
}

static void with_cancel_pending(void) {
    bool has_counted = false;
    CHECK(join(start(count_with_cancel_pending, &has_counted)) == PTHREAD_CANCELED && has_counted);
}

static void *count_with_mask(void *unused) {
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    probed_work(1);
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    for (int i = 1; i < NSIG; i++)
        CHECK(sigismember(&mask, i) == (i == SIGUSR2));
    return unused;
}

static void with_signal_mask(void) {
    join(start(count_with_mask, NULL));
}

static void *count_in_thread(void *unused) {
    probed_work(1);
    return unused;
}

/* The child of the vfork takes the thread's block, and dies while the thread goes on using it. */
static void *vfork_first(void *unused) {
    pid_t child = vfork();
    if (child == 0) {
        probed_work(1);
        _exit(0);
    }
    reap(child);
    join(start(count_in_thread, NULL));
    return count_in_thread(unused);
}

static void in_vfork_child(void) {
    join(start(vfork_first, NULL));
}

int main(int argc, char **argv) {
    static const scenario all[] = {
        SCENARIO(with_arguments),      SCENARIO(in_signal_handler), SCENARIO(interrupted),
        SCENARIO(with_cancel_pending), SCENARIO(with_signal_mask),  SCENARIO(in_vfork_child),
    };
    (void)argc;
    return run_scenario(all, LENGTH(all), argv);
}
