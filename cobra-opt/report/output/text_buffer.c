#include "cobra-opt/report/output/text_buffer.h"

#include <libiberty/libiberty.h>

FILE *cobra_text_buffer_open(cobra_text_buffer *buffer) {
    buffer->stream = open_memstream(&buffer->text, &buffer->size);
    if (!buffer->stream)
        xmalloc_failed(BUFSIZ);
    return buffer->stream;
}

char *cobra_text_buffer_close(cobra_text_buffer *buffer) {
    int failed = ferror(buffer->stream);
    if (fclose(buffer->stream) || failed || !buffer->text)
        xmalloc_failed(buffer->size);
    return buffer->text;
}
