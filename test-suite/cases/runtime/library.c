/* A shared library. Its batches are like those of scenario.h, but count in library_step(). */
static __attribute__((noinline)) void library_step(int turn) {
    __attribute__((unused)) volatile int sink;
    if (turn % 4 == 0)
        sink = turn;
}

void library_work(int batches) {
    for (int turn = 0; turn < batches * 1000; turn++)
        library_step(turn);
}

#ifdef WORKS_WHEN_LOADED
__attribute__((constructor, destructor)) static void load_or_unload(void) {
    library_work(1);
}
#endif
