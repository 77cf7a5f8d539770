#include "analysis/index/pages.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "profile/format/format_limits.h"
#include "support/sort.h"

/* A page takes no new item past this size. Larger ones pack better, but cost each look-up more. */
#define PAGE_BYTES (16 << 10)
#define OFFSET_BITS 16
#define KEYS_A_BUCKET 128
#define COMPRESSION_LEVEL 1

typedef struct {
    uint64_t page_count, bucket_count, checksum;
} container_header;

typedef struct cobra_keyed_place {
    uint64_t key;
    cobra_place place;
} keyed_place;

/* The high half of a key chooses its bucket, which holds the low half. */
static uint64_t bucket_of(uint64_t key, uint64_t bucket_count) {
    return (key >> 32) * bucket_count >> 32;
}

static uint64_t checksum_of(const container_header *header) {
    return XXH3_64bits(header, offsetof(container_header, checksum));
}

static void end_page(cobra_page_writer *writer) {
    cobra_buffer *out = &writer->pages, *page = &writer->open_page;
    size_t room = ZSTD_compressBound(page->size);
    uint64_t checksum, number = writer->ends.count;
    uint8_t *start = cobra_buffer_extend(out, sizeof checksum + room);
    if (!writer->zstd)
        writer->zstd = ZSTD_createCCtx();
    out->failed |= page->failed || !writer->zstd;
    if (!out->failed) {
        uint8_t *frame = start + sizeof checksum;
        size_t size = ZSTD_compressCCtx(writer->zstd, frame, room, page->bytes, page->size,
                                        COMPRESSION_LEVEL);
        out->failed = ZSTD_isError(size);
        size = out->failed ? 0 : size;
        checksum = XXH3_64bits_withSeed(frame, size, number);
        memcpy(start, &checksum, sizeof checksum);
        out->size -= room - size;
    }
    COBRA_PUSH(&writer->ends, out->size);
    page->size = 0;
}

cobra_place cobra_pages_begin_item(cobra_page_writer *writer) {
    if (writer->open_page.size >= PAGE_BYTES)
        end_page(writer);
    return (cobra_place)writer->ends.count << OFFSET_BITS | writer->open_page.size;
}

void cobra_pages_add_key(cobra_page_writer *writer, uint64_t key, cobra_place place) {
    COBRA_PUSH(&writer->keys, {key, place});
}

static int by_key(const void *left, const void *right) {
    const keyed_place *a = left, *b = right;
    return a->key != b->key ? COBRA_COMPARE(a->key, b->key) : COBRA_COMPARE(a->place, b->place);
}

static uint64_t put_buckets(cobra_page_writer *writer) {
    const keyed_place *keys = writer->keys.items;
    size_t count = writer->keys.count, bucket_count = count / KEYS_A_BUCKET + 1;
    COBRA_SORT(&writer->keys, by_key);
    for (size_t bucket = 0, i = 0; bucket < bucket_count; bucket++) {
        for (; i < count && bucket_of(keys[i].key, bucket_count) == bucket; i++) {
            cobra_put_bytes(&writer->open_page, &keys[i].key, sizeof(uint32_t));
            cobra_put_varint(&writer->open_page, keys[i].place);
        }
        end_page(writer);
    }
    return bucket_count;
}

bool cobra_pages_finish(cobra_page_writer *writer, cobra_buffer *out, cobra_error *error) {
    end_page(writer);
    container_header header = {.bucket_count = put_buckets(writer)};
    header.page_count = writer->ends.count;
    header.checksum = checksum_of(&header);
    cobra_put_bytes(out, &header, sizeof header);
    cobra_put_bytes(out, &(uint64_t){0}, sizeof(uint64_t));
    cobra_put_bytes(out, writer->ends.items, writer->ends.count * sizeof(uint64_t));
    cobra_put_bytes(out, writer->pages.bytes, writer->pages.size);
    free(writer->pages.bytes);
    free(writer->ends.items);
    free(writer->open_page.bytes);
    free(writer->keys.items);
    ZSTD_freeCCtx(writer->zstd);
    return !(out->failed || writer->pages.failed || writer->ends.failed || writer->keys.failed) ||
           cobra_out_of_memory(error);
}

bool cobra_index_require(bool is_sound, cobra_error *error) {
    return is_sound || cobra_fail_altered("its index is malformed", error);
}

static bool read_at(const cobra_page_reader *reader, uint64_t offset, void *bytes, uint64_t size,
                    cobra_error *error) {
    if (offset > reader->extent.size || size > reader->extent.size - offset)
        return cobra_index_require(false, error);
    offset += reader->extent.offset;
    if (!reader->bytes)
        return cobra_input_read(&reader->file, offset, bytes, size, error);
    memcpy(bytes, reader->bytes + offset, size);
    return true;
}

bool cobra_pages_open(cobra_page_reader *reader, cobra_error *error) {
    container_header header = {0};
    if (!read_at(reader, 0, &header, sizeof header, error))
        return false;
    reader->page_count = header.page_count;
    reader->bucket_count = header.bucket_count;
    reader->zstd = ZSTD_createDCtx();
    if (!reader->zstd)
        return cobra_out_of_memory(error);
    return cobra_index_require(header.checksum == checksum_of(&header) && header.bucket_count &&
                                   header.bucket_count < header.page_count &&
                                   header.page_count < reader->extent.size,
                               error);
}

void cobra_pages_close(cobra_page_reader *reader) {
    if (!reader->bytes && reader->extent.size)
        cobra_input_close(&reader->file);
    free(reader->bytes);
    free(reader->packed.bytes);
    free(reader->content.bytes);
    ZSTD_freeDCtx(reader->zstd);
    *reader = (cobra_page_reader){0};
}

static bool resize(cobra_buffer *buffer, size_t size, cobra_error *error) {
    buffer->size = 0;
    return cobra_buffer_extend(buffer, size) || cobra_out_of_memory(error);
}

static bool read_packed(cobra_page_reader *reader, uint64_t number, cobra_error *error) {
    uint64_t ends[2] = {0}, table = sizeof(container_header);
    uint64_t first_page = table + (reader->page_count + 1) * sizeof *ends;
    if (!cobra_index_require(number < reader->page_count, error) ||
        !read_at(reader, table + number * sizeof *ends, ends, sizeof ends, error))
        return false;
    uint64_t size = ends[1] - ends[0];
    return cobra_index_require(size <= reader->extent.size, error) &&
           resize(&reader->packed, size, error) &&
           read_at(reader, first_page + ends[0], reader->packed.bytes, size, error);
}

static bool hold_page(cobra_page_reader *reader, uint64_t number, cobra_error *error) {
    if (reader->held == number + 1)
        return true;
    reader->held = 0;
    if (!read_packed(reader, number, error))
        return false;
    cobra_cursor in = {reader->packed.bytes, reader->packed.bytes + reader->packed.size, false};
    uint64_t checksum = cobra_take_fixed(&in, sizeof checksum);
    size_t packed_size = cobra_cursor_left(&in);
    if (checksum != XXH3_64bits_withSeed(in.next, packed_size, number))
        return cobra_fail_altered("a checksum in its index is wrong", error);
    uint64_t size = ZSTD_getFrameContentSize(in.next, packed_size);
    if (!cobra_index_require(
            size <= COBRA_MAX_UNPACKED_BYTES && size <= packed_size * COBRA_MAX_EXPANSION, error) ||
        !resize(&reader->content, size, error) ||
        !cobra_index_require(ZSTD_decompressDCtx(reader->zstd, reader->content.bytes, size, in.next,
                                                 packed_size) == size,
                             error))
        return false;
    reader->held = number + 1;
    return true;
}

bool cobra_pages_item(cobra_page_reader *reader, cobra_place place, cobra_cursor *item,
                      cobra_error *error) {
    if (!hold_page(reader, place >> OFFSET_BITS, error))
        return false;
    const cobra_buffer *page = &reader->content;
    *item = (cobra_cursor){page->bytes, page->bytes + page->size, false};
    return cobra_index_require(cobra_take_bytes(item, place % (1 << OFFSET_BITS)), error);
}

bool cobra_pages_find(cobra_page_reader *reader, uint64_t key, cobra_places *places,
                      cobra_error *error) {
    uint64_t page =
        reader->page_count - reader->bucket_count + bucket_of(key, reader->bucket_count);
    cobra_cursor in;
    if (!cobra_pages_item(reader, page << OFFSET_BITS, &in, error))
        return false;
    while (cobra_cursor_left(&in)) {
        bool is_wanted = cobra_take_fixed(&in, sizeof(uint32_t)) == (uint32_t)key;
        cobra_place place = cobra_take_varint(&in);
        if (is_wanted)
            COBRA_PUSH(places, place);
    }
    return cobra_index_require(!in.failed, error) &&
           (!places->failed || cobra_out_of_memory(error));
}
