/* Response files: a word @FILE stands for the words in FILE. */
#ifndef COBRA_OPT_WRAPPER_RESPONSE_FILES_H
#define COBRA_OPT_WRAPPER_RESPONSE_FILES_H

#include "support/error.h"
#include "support/words.h"

typedef struct {
    cobra_words words;
    bool drained_a_pipe; /* then clang cannot read the same words again */
} cobra_expansion;

/* Adds `word`, or the words that it stands for. A file that cannot be read stays a word, for clang
 * to judge. Fails if a file is malformed or includes itself. */
bool cobra_expand(cobra_expansion *expansion, const char *word, cobra_error *error);

/* Puts `words` in a nameless file that survives exec, and adds the word for it to `command`. */
bool cobra_add_response_file(cobra_words *command, const cobra_words *words, cobra_error *error);

#endif
