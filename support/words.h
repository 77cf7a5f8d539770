/* Lists of command-line words, and the quoting that turns them into text and back.
 * Memory comes from libiberty's xmalloc, which ends the program when there is none. */
#ifndef COBRA_SUPPORT_WORDS_H
#define COBRA_SUPPORT_WORDS_H

#include "support/vector.h"

/* Starts as {0}. It owns its words, and a NULL follows the last, as exec wants. */
typedef COBRA_VECTOR(char *) cobra_words;

void cobra_words_add(cobra_words *words, const char *word);
void cobra_words_format(cobra_words *words, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool cobra_words_has(const cobra_words *words, const char *word);
void cobra_words_free(cobra_words *words);

/* Adds the words of `text`: white space parts them, quotes join them, and a backslash protects the
 * next character. Nothing is expanded. Returns false if a quote is left open. */
bool cobra_words_split(cobra_words *words, const char *text);

/* `word`, with a backslash before each character that a shell or a split would not keep.
 * Wildcards stay bare, so that a pattern also survives an unquoted $(...). The caller frees it. */
char *cobra_word_quote(const char *word);

/* The quoted words, parted by spaces. The caller frees it. */
char *cobra_words_join(const cobra_words *words);

bool cobra_starts_with(const char *word, const char *prefix);

#endif
