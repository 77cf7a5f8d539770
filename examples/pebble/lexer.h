/* Splits a script into names, numbers and symbols. */
#ifndef PEBBLE_LEXER_H
#define PEBBLE_LEXER_H

#include <stdbool.h>

#include "pebble.h"

typedef struct {
    enum { END, NAME, NUMBER, SYMBOL } kind;
    const char *text; /* within the source */
    int length, line;
    value number;
} token;

token first_token(const char *source);
token token_after(token previous);

bool token_is(token word, const char *text);
bool same_token(token a, token b);

#endif
