/* Reads a clang command line far enough to tell what it will do. */
#ifndef COBRA_OPT_WRAPPER_JOB_H
#define COBRA_OPT_WRAPPER_JOB_H

#include "support/words.h"

/* Matches, under FNM_EXTMATCH, a word that makes a link a shared library's. */
#define COBRA_SHARED_LINK_PATTERN "@(?(-)-shared|-Wl*,@(?(-)-shared|-Bshareable)?(,*))"

typedef struct {
    bool preprocesses;       /* so it may include cobra.h, or list dependencies */
    size_t source_count;     /* files that it turns into code; assembly is not among them */
    bool optimises;          /* its last -O is not -O0 */
    bool links;              /* an executable or a shared library */
    bool names_libc;         /* with -lc, as a link under -nostdlib does */
    bool is_foreign;         /* for another processor than that of COBRA's runtime */
    bool lists_dependencies; /* with -MD or the like */
    bool maps_folder;        /* with a prefix map or a compilation directory */
    bool wants_help;
    bool only_preprocesses; /* with -E */
    bool has_plugin;        /* its words include the output of `cobra-opt flags` */
    cobra_words flags;      /* the -fcobra-* flags */
    cobra_words rest;       /* the other words, in a form that more options can follow */
    size_t last_source;     /* its place in `rest` */
    const char *language;   /* that -x gives the last source, or NULL; a part of `rest` */
    size_t no_debug_end;    /* the place in `rest` after the last -g0, or 0 */
    const char *output;     /* what a link would write; a part of `rest`, or a.out */
} cobra_job;

/* `words` leaves out the program's name, and has its response files expanded. */
cobra_job cobra_job_read(const cobra_words *words);
void cobra_job_free(cobra_job *job);

/* Whether a target triple names another processor than that of COBRA's runtime. */
bool cobra_is_foreign(const char *target);

/* A word that turns on clang's own profile-guided optimisation and is not undone, or NULL. */
const char *cobra_job_clang_profiling(const cobra_job *job);

#endif
