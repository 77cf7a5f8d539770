/* Calling contexts: a tree of function names, and the samples that fell in each.
 *
 *     size_t count;
 *     cobra_context_sample *all = cobra_context_samples(&observations->contexts, facts, &count, e);
 *
 * `facts` are those of one phase, or their sum. Only a run with contexts turned on has any. */
#ifndef COBRA_PROFILE_OBSERVATIONS_CONTEXTS_H
#define COBRA_PROFILE_OBSERVATIONS_CONTEXTS_H

#include "profile/observations/facts.h"

/* Stands in for outer callers that could not be found. It is only ever outermost. */
#define COBRA_UNKNOWN_CALLERS "[unknown]"

enum { COBRA_MAX_CONTEXT_DEPTH = 256, COBRA_MAX_CONTEXT_NAME = 4096 };

/* The main thread is 0. This number stands for all later ones too. */
enum { COBRA_LAST_CONTEXT_THREAD = 255 };

/* A function, as called from one chain of callers. Inlined calls are among them. */
typedef struct cobra_context {
    uint64_t id;                        /* a hash of the names, so all profiles agree on it */
    const struct cobra_context *caller; /* NULL for the outermost */
    const char *name;     /* the linker's, where known; "[FILE]" for code with no symbol */
    uint32_t depth;       /* 1 for the outermost */
    uint32_t frame_bytes; /* its largest frame; zero if it was always inlined */
    uint32_t number;      /* its place in the set, which comes after its caller's */
} cobra_context;

/* A zeroed set is empty. Its contexts never move, and equal names are one pointer. */
typedef struct {
    struct cobra_context_cell *cells;
    struct cobra_context_name *names;
} cobra_contexts;

/* The context of `name` under `caller`, or NULL if there is none. */
const cobra_context *cobra_contexts_callee(const cobra_contexts *contexts,
                                           const cobra_context *caller, const char *name);

/* The same, made if need be. `caller` must be less deep than the limit. A long name is cut. */
const cobra_context *cobra_contexts_add(cobra_contexts *contexts, const cobra_context *caller,
                                        const char *name, uint32_t frame_bytes, cobra_error *error);
bool cobra_contexts_add_all(cobra_contexts *contexts, const cobra_contexts *more,
                            cobra_error *error);

/* NULL if there is none with this id. */
const cobra_context *cobra_contexts_find(const cobra_contexts *contexts, uint64_t id);

/* The one after `context` by number, or the first if that is NULL. NULL after the last. */
const cobra_context *cobra_contexts_next(const cobra_contexts *contexts,
                                         const cobra_context *context);

size_t cobra_contexts_size(const cobra_contexts *contexts);
void cobra_contexts_clear(cobra_contexts *contexts);

/* Fills `chain` with the context and its callers, outermost first, and returns how many. */
uint32_t cobra_context_chain(const cobra_context *context,
                             const cobra_context *chain[COBRA_MAX_CONTEXT_DEPTH]);

/* What one thread did at one point, in one context. All figures are estimates from samples. */
typedef struct {
    const cobra_context *context; /* NULL if nothing is known of it */
    uint32_t thread;
    /* For cobra_records_at_point. Both are zero for waits, and outside instrumented code. */
    uint32_t point;
    uint64_t unit;
    uint64_t running_ns; /* in user mode */
    uint64_t waiting_ns; /* blocked */
    uint64_t misses;     /* hardware events; zero without a PMU */
} cobra_context_sample;

/* By context's number, unit, point and thread, with no context first. The caller frees them. */
cobra_context_sample *cobra_context_samples(const cobra_contexts *contexts,
                                            const cobra_facts *facts, size_t *count,
                                            cobra_error *error);

/* The `detail` of a fact that names a context holds its id, and below it the thread. */
enum { COBRA_CONTEXT_THREAD_BITS = 8 };

static inline bool cobra_fact_names_context(const cobra_fact *fact) {
    return fact->kind >= COBRA_FACT_CONTEXT_RUNNING && fact->kind <= COBRA_FACT_CONTEXT_MISSES;
}

static inline uint64_t cobra_context_detail(const cobra_context *context, uint32_t thread) {
    return (context ? context->id << COBRA_CONTEXT_THREAD_BITS : 0) | thread;
}

static inline const cobra_context *cobra_context_of(const cobra_contexts *contexts,
                                                    const cobra_fact *fact) {
    return cobra_contexts_find(contexts, fact->detail >> COBRA_CONTEXT_THREAD_BITS);
}

static inline uint32_t cobra_thread_of(const cobra_fact *fact) {
    return fact->detail & COBRA_LAST_CONTEXT_THREAD;
}

/* How a sample got its context: the `detail` of COBRA_FACT_CONTEXT_SAMPLES. */
typedef enum {
    COBRA_CONTEXT_UNWOUND,   /* the sample held all of the stack */
    COBRA_CONTEXT_INFERRED,  /* one context is known for the function and height */
    COBRA_CONTEXT_AMBIGUOUS, /* several are, and it took the likeliest */
    COBRA_CONTEXT_UNKNOWN,   /* none is, so it has only its nearest callers */
    COBRA_CONTEXT_CERTAINTIES
} cobra_context_certainty;

/* The `index` of COBRA_FACT_THREAD_TIME. */
typedef enum {
    COBRA_THREAD_RUNNING, /* in the kernel too */
    COBRA_THREAD_BLOCKED,
    COBRA_THREAD_QUEUED, /* ready, and waiting for a processor */
    COBRA_THREAD_STATES
} cobra_thread_time;

#endif
