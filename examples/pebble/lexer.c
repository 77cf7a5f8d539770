#include "lexer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_blanks(const char *at, int *line) {
    for (;; at++) {
        if (*at == '#')
            at += strcspn(at, "\n");
        if (!isspace((unsigned char)*at))
            return at;
        *line += *at == '\n';
    }
}

static const char *read_number(token *word) {
    char *end;
    word->number = integer_value(strtoll(word->text, &end, 10));
    if (*end == '.')
        word->number = real_value(strtod(word->text, &end));
    return end;
}

token token_after(token previous) {
    token word = {.kind = END, .line = previous.line};
    word.text = skip_blanks(previous.text + previous.length, &word.line);
    const char *end = word.text;
    if (isdigit((unsigned char)*end)) {
        word.kind = NUMBER;
        end = read_number(&word);
    } else if (isalpha((unsigned char)*end)) {
        word.kind = NAME;
        while (isalnum((unsigned char)*end) || *end == '_')
            end++;
    } else if (*end) {
        word.kind = SYMBOL;
        end += strchr("<>=!", *end) && end[1] == '=' ? 2 : 1;
    }
    word.length = (int)(end - word.text);
    return word;
}

token first_token(const char *source) {
    return token_after((token){.text = source, .line = 1});
}

bool same_token(token a, token b) {
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

bool token_is(token word, const char *text) {
    return same_token(word, (token){.text = text, .length = (int)strlen(text)});
}
