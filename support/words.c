#include "support/words.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <libiberty/libiberty.h>

static void adopt(cobra_words *words, char *word) {
    COBRA_PUSH_OR_EXIT(words, word);
    COBRA_PUSH_OR_EXIT(words, NULL);
    words->count--;
}

void cobra_words_add(cobra_words *words, const char *word) {
    adopt(words, xstrdup(word));
}

void cobra_words_format(cobra_words *words, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    adopt(words, xvasprintf(format, arguments));
    va_end(arguments);
}

bool cobra_words_has(const cobra_words *words, const char *word) {
    for (size_t i = 0; i < words->count; i++)
        if (strcmp(words->items[i], word) == 0)
            return true;
    return false;
}

void cobra_words_free(cobra_words *words) {
    freeargv(words->items);
    *words = (cobra_words){0};
}

bool cobra_words_split(cobra_words *words, const char *text) {
    /* buildargv accepts an open quote, which shows only by swallowing a word put after it. */
    static const char last_word[] = "end";
    char *marked = concat(text, "\n", last_word, NULL);
    char **parts = buildargv(marked);
    int count = countargv(parts) - 1;
    bool closed = strcmp(parts[count], last_word) == 0;
    for (int i = 0; i < count; i++)
        if (*parts[i])
            cobra_words_add(words, parts[i]);
    freeargv(parts);
    free(marked);
    return closed;
}

static char *write_quoted(char *out, const char *word) {
    for (; *word; word++) {
        if (isspace((unsigned char)*word) || strchr("\\'\"`$&|;<>(){}#!", *word))
            *out++ = '\\';
        *out++ = *word;
    }
    *out = '\0';
    return out;
}

char *cobra_word_quote(const char *word) {
    char *text = xmalloc(2 * strlen(word) + 1);
    write_quoted(text, word);
    return text;
}

char *cobra_words_join(const cobra_words *words) {
    size_t size = 1;
    for (size_t i = 0; i < words->count; i++)
        size += 2 * strlen(words->items[i]) + 1;
    char *text = xcalloc(size, 1), *end = text;
    for (size_t i = 0; i < words->count; i++) {
        if (i > 0)
            *end++ = ' ';
        end = write_quoted(end, words->items[i]);
    }
    return text;
}

bool cobra_starts_with(const char *word, const char *prefix) {
    return strncmp(word, prefix, strlen(prefix)) == 0;
}
