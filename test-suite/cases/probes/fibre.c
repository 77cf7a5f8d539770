/* A fibre moves from thread to thread within one loop, which its first thread runs at the same
 * time. Each later thread then ends, and loses its stack. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { CARRIERS = 4, STEPS = 300000, STACK_SIZE = 1 << 20 };

static ucontext_t fibre, home;
static volatile int sink, divisor = 3;

__attribute__((noinline)) static void yield(void) {
    swapcontext(&fibre, &home);
}

__attribute__((noinline)) void work(int is_fibre) {
    do {
        for (int i = 0; i < STEPS; i++)
            sink = i / divisor;
        if (is_fibre)
            yield();
    } while (is_fibre);
}

static void *carry(void *unused) {
    swapcontext(&home, &fibre);
    return unused;
}

static void *map_stack(void) {
    return mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int run(void) {
    getcontext(&fibre);
    fibre.uc_stack = (stack_t){.ss_sp = map_stack(), .ss_size = STACK_SIZE};
    makecontext(&fibre, (void (*)(void))work, 1, 1);
    carry(NULL);
    for (int i = 0; i < CARRIERS; i++) {
        void *stack = map_stack();
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, stack, STACK_SIZE);
        pthread_create(&thread, &attributes, carry, NULL);
        work(0);
        pthread_join(thread, NULL);
        mprotect(stack, STACK_SIZE, PROT_NONE);
    }
    return 0;
}
