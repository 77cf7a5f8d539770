/* The container of an index: items in compressed pages, and a hash table from keys to items. Each
 * page has a checksum, so a reader detects damage in what it reads and need read no more. */
#ifndef COBRA_ANALYSIS_INDEX_PAGES_H
#define COBRA_ANALYSIS_INDEX_PAGES_H

#include <zstd.h>

#include "support/bytes.h"
#include "support/input_file.h"
#include "support/vector.h"

/* Of an item: its page's number times 2^16, plus its offset there. The first item's is zero. */
typedef uint64_t cobra_place;
typedef COBRA_VECTOR(cobra_place) cobra_places;

/* Starts zeroed. A failure sticks until the end. */
typedef struct {
    cobra_buffer pages, open_page;
    COBRA_VECTOR(uint64_t) ends; /* of the pages */
    COBRA_VECTOR(struct cobra_keyed_place) keys;
    ZSTD_CCtx *zstd;
} cobra_page_writer;

/* Starts an item, whose bytes the caller then appends to `open_page`. */
cobra_place cobra_pages_begin_item(cobra_page_writer *writer);
void cobra_pages_add_key(cobra_page_writer *writer, uint64_t key, cobra_place place);

/* Fills an empty buffer with the container, and frees the writer's memory either way. */
bool cobra_pages_finish(cobra_page_writer *writer, cobra_buffer *out, cobra_error *error);

typedef struct {
    cobra_input_file file; /* used unless there are `bytes` */
    uint8_t *bytes;
    cobra_extent extent;
    uint64_t page_count, bucket_count;
    uint64_t held; /* one more than the number of the page in `content` */
    cobra_buffer packed, content;
    ZSTD_DCtx *zstd;
} cobra_page_reader;

/* The caller has set the source and the extent, and zeroed the rest. */
bool cobra_pages_open(cobra_page_reader *reader, cobra_error *error);

/* Also closes or frees the source, and zeroes the reader. */
void cobra_pages_close(cobra_page_reader *reader);

/* The bytes from the item to the end of its page. They last until the reader is next used. */
bool cobra_pages_item(cobra_page_reader *reader, cobra_place place, cobra_cursor *item,
                      cobra_error *error);

/* Appends the places that have this key, in order, and very rarely one that has another. */
bool cobra_pages_find(cobra_page_reader *reader, uint64_t key, cobra_places *places,
                      cobra_error *error);

/* Says that the index is damaged, unless `is_sound`. */
bool cobra_index_require(bool is_sound, cobra_error *error);

#endif
