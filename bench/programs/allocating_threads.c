/* Usage: allocating_threads apart|handed MILLIONS. Two threads allocate blocks of mixed sizes.
 * Each replaces its own at random, or one hands all of its blocks to the other, which frees them.
 */
#include "common.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>

enum { KEPT = 1 << 14, BATCH = 1 << 12, BATCHES = 8 };

static long steps;
static uint64_t *queue[BATCHES][BATCH];
static sem_t filled, vacant;

static uint64_t *make_block(uint64_t *seed) {
    *seed = *seed * 6364136223846793005u + 1442695040888963407u;
    uint64_t *block = malloc(8 + (*seed >> 56 >> (*seed >> 54 & 3)));
    require(block != NULL, "malloc");
    *block = *seed >> 40;
    return block;
}

static uint64_t use_up(uint64_t *block) {
    uint64_t value = block ? *block : 0;
    free(block);
    return value;
}

static void *replace(void *argument) {
    uint64_t seed = (uintptr_t)argument, sum = 0, *kept[KEPT] = {0};
    for (long i = 0; i < steps; i++) {
        uint64_t **place = &kept[(seed >> 32) % KEPT];
        sum += use_up(*place);
        *place = make_block(&seed);
    }
    for (size_t i = 0; i < KEPT; i++)
        sum += use_up(kept[i]);
    return (void *)sum;
}

static void *produce(void *argument) {
    uint64_t seed = (uintptr_t)argument;
    for (long i = 0; i < steps / BATCH; i++) {
        sem_wait(&vacant);
        for (size_t j = 0; j < BATCH; j++)
            queue[i % BATCHES][j] = make_block(&seed);
        sem_post(&filled);
    }
    return NULL;
}

static void *consume(void *argument) {
    uint64_t sum = (uintptr_t)argument;
    for (long i = 0; i < steps / BATCH; i++) {
        sem_wait(&filled);
        for (size_t j = 0; j < BATCH; j++)
            sum += use_up(queue[i % BATCHES][j]);
        sem_post(&vacant);
    }
    return (void *)sum;
}

int main(int argc, char **argv) {
    require(argc == 3, "usage: allocating_threads apart|handed MILLIONS");
    int is_handed = strcmp(argv[1], "handed") == 0;
    steps = atol(argv[2]) * 1000000;
    sem_init(&filled, 0, 0);
    sem_init(&vacant, 0, BATCHES);
    pthread_t other;
    require(pthread_create(&other, NULL, is_handed ? produce : replace, (void *)1) == 0, "thread");
    void *ours = (is_handed ? consume : replace)((void *)2), *theirs;
    pthread_join(other, &theirs);
    printf("%p %p\n", ours, theirs);
}
