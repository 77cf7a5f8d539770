#include "runtime/core/text.h"

cobra_text cobra_text_in(char *buffer, size_t capacity) {
    buffer[0] = '\0';
    return (cobra_text){buffer, 0, capacity, false};
}

void cobra_text_add_char(cobra_text *text, char letter) {
    if (text->length + 1 == text->capacity) {
        text->overflowed = true;
        return;
    }
    text->start[text->length++] = letter;
    text->start[text->length] = '\0';
}

void cobra_text_add(cobra_text *text, const char *string) {
    while (*string)
        cobra_text_add_char(text, *string++);
}

void cobra_text_add_number(cobra_text *text, uint64_t number) {
    uint64_t power = 1;
    while (number / power >= 10)
        power *= 10;
    for (; power; power /= 10)
        cobra_text_add_char(text, (char)('0' + number / power % 10));
}

void cobra_text_add_hex(cobra_text *text, uint64_t number) {
    for (int shift = 60; shift >= 0; shift -= 4)
        cobra_text_add_char(text, "0123456789abcdef"[number >> shift & 15]);
}

const char *cobra_text_after(const char *string, const char *prefix) {
    while (*prefix)
        if (*string++ != *prefix++)
            return NULL;
    return string;
}

bool cobra_text_equal(const char *a, const char *b) {
    const char *rest = cobra_text_after(a, b);
    return rest && !*rest;
}

size_t cobra_text_length(const char *string) {
    size_t length = 0;
    while (string[length])
        length++;
    return length;
}
