/* Replaces functions of libc that a runtime might want. Any call of one ends the program. */
#define REPLACE(name)                                                                              \
    void replaced_##name(void) __asm__(#name);                                                     \
    void replaced_##name(void) {                                                                   \
        __builtin_trap();                                                                          \
    }

/* clang-format off */
REPLACE(open) REPLACE(open64) REPLACE(openat) REPLACE(close) REPLACE(write) REPLACE(mkdir)
REPLACE(mmap) REPLACE(mmap64) REPLACE(munmap) REPLACE(flock) REPLACE(ftruncate) REPLACE(getcwd)
REPLACE(memcpy) REPLACE(memmove) REPLACE(memset) REPLACE(memcmp) REPLACE(strlen) REPLACE(snprintf)
REPLACE(getenv) REPLACE(secure_getenv) REPLACE(getpid) REPLACE(syscall) REPLACE(sigprocmask)
REPLACE(pthread_mutex_lock) REPLACE(pthread_key_create) REPLACE(pthread_once)
    /* clang-format on */
