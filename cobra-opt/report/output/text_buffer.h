/* A stream that collects its text. As with xmalloc, the program ends if memory runs out. */
#ifndef COBRA_OPT_REPORT_OUTPUT_TEXT_BUFFER_H
#define COBRA_OPT_REPORT_OUTPUT_TEXT_BUFFER_H

#include <stdio.h>

typedef struct {
    FILE *stream;
    char *text;
    size_t size;
} cobra_text_buffer;

/* Returns the stream. The buffer must not move until it is closed. */
FILE *cobra_text_buffer_open(cobra_text_buffer *buffer);

/* Returns the text, which the caller frees. */
char *cobra_text_buffer_close(cobra_text_buffer *buffer);

#endif
