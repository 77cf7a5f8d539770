/* The COBRA runtime's API. A program needs none of it to be profiled.
 * In a build that is not instrumented the functions do nothing, and succeed.
 * All may be called from any thread, and from a signal handler. */
#ifndef COBRA_COBRA_H
#define COBRA_COBRA_H

/* Before a function: a feedback build compiles it, and what it calls in its file, as if there were
 * no profile. Use it for code whose timing must not depend on its data. */
#ifdef __clang__
#define COBRA_NO_TRANSFORMS __attribute__((annotate("cobra_no_transforms")))
#else
#define COBRA_NO_TRANSFORMS
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Drops what this process has counted so far, in all threads and libraries: its warm-up, say.
 * The counts of other processes and of earlier runs stay. Other threads may keep running. */
__attribute__((visibility("default"))) void cobra_reset(void);

/* Writes what this process has counted since it began, or since cobra_reset(), to the file `path`,
 * which is replaced whole or not at all. Counting goes on. Returns 0, or -1 and sets errno. */
__attribute__((visibility("default"))) int cobra_snapshot(const char *path);

/* What the calling thread does between these two is the phase with this name. Regions nest, and the
 * innermost of the first 8 counts. The first 47 bytes of the name are copied. An end without a
 * beginning is ignored. Without a monitor they do nothing. */
__attribute__((visibility("default"))) void cobra_region_begin(const char *name);
__attribute__((visibility("default"))) void cobra_region_end(void);

#ifdef __cplusplus
}
#endif

#endif
