#include "cobra-opt/wrapper/response_files.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Real builds nest two or three deep. */
enum { MAX_DEPTH = 32 };

static const char byte_order_mark[] = "\xef\xbb\xbf";

/* The file's text, or NULL if it is empty or cannot be read. */
static char *read_text(const char *path, bool *drained_a_pipe) {
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = NULL;
    size_t capacity = 0;
    struct stat status;
    if (getdelim(&text, &capacity, '\0', file) < 0) {
        free(text);
        text = NULL;
    } else if (fstat(fileno(file), &status) == 0 && !S_ISREG(status.st_mode)) {
        *drained_a_pipe = true;
    }
    fclose(file);
    return text;
}

static bool expand(cobra_expansion *expansion, const char *word, int depth, cobra_error *error) {
    char *text = word[0] == '@' ? read_text(word + 1, &expansion->drained_a_pipe) : NULL;
    if (!text) {
        cobra_words_add(&expansion->words, word);
        return true;
    }
    size_t start = cobra_starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
    cobra_words inner = {0};
    bool ok = true;
    if (depth == MAX_DEPTH)
        ok = cobra_fail(error, "%s: response files nest over %d deep; does one include itself?",
                        word + 1, MAX_DEPTH);
    else if (!cobra_words_split(&inner, text + start))
        ok = cobra_fail(error, "%s: a quote is not closed; was the file cut short?", word + 1);
    for (size_t i = 0; ok && i < inner.count; i++)
        ok = expand(expansion, inner.items[i], depth + 1, error);
    cobra_words_free(&inner);
    free(text);
    return ok;
}

bool cobra_expand(cobra_expansion *expansion, const char *word, cobra_error *error) {
    return expand(expansion, word, 0, error);
}

bool cobra_add_response_file(cobra_words *command, const cobra_words *words, cobra_error *error) {
    char *text = cobra_words_join(words);
    int file = memfd_create("cobra-arguments", 0);
    bool ok = file >= 0 && dprintf(file, "%s\n", text) >= 0;
    if (ok)
        cobra_words_format(command, "@/proc/self/fd/%d", file);
    else
        cobra_fail(error, "cannot write a response file for clang: %s", strerror(errno));
    free(text);
    return ok;
}
