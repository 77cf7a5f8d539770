/* Builds names and messages without libc. */
#ifndef COBRA_RUNTIME_CORE_TEXT_H
#define COBRA_RUNTIME_CORE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Always holds a terminated string. What does not fit is dropped. */
typedef struct {
    char *start;
    size_t length, capacity;
    bool overflowed;
} cobra_text;

cobra_text cobra_text_in(char *buffer, size_t capacity);
void cobra_text_add_char(cobra_text *text, char letter);
void cobra_text_add(cobra_text *text, const char *string);
void cobra_text_add_number(cobra_text *text, uint64_t number);
void cobra_text_add_hex(cobra_text *text, uint64_t number); /* all 16 digits */

/* What follows `prefix` in `string`, or NULL if it does not start so. */
const char *cobra_text_after(const char *string, const char *prefix);
bool cobra_text_equal(const char *a, const char *b);
size_t cobra_text_length(const char *string);

#endif
