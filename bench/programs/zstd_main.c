/* Usage: zstd FILE WORKERS LEVEL... Checks round trips and writes the compressed bytes. */
#include "common.h"
#include "zstd.h"

static size_t checked(size_t code) {
    require(!ZSTD_isError(code), ZSTD_getErrorName(code));
    return code;
}

int main(int argc, char **argv) {
    require(argc > 3, "usage: FILE WORKERS LEVEL...");
    size_t size;
    char *data = read_file(argv[1], &size);
    size_t bound = ZSTD_compressBound(size);
    char *packed = malloc(bound), *back = malloc(size + 1);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    require(packed && back && context, "malloc");

    /* Small jobs keep the workers busy. Decompression is serial, so do less of it then. */
    int workers = atoi(argv[2]), decompressions = workers ? 4 : 1;
    checked(ZSTD_CCtx_setParameter(context, ZSTD_c_nbWorkers, workers));
    if (workers) {
        checked(ZSTD_CCtx_setParameter(context, ZSTD_c_jobSize, 1 << 20));
        checked(ZSTD_CCtx_setParameter(context, ZSTD_c_overlapLog, 4));
    }
    for (int i = 3; i < argc; i++) {
        checked(ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, atoi(argv[i])));
        size_t packed_size = checked(ZSTD_compress2(context, packed, bound, data, size));
        for (int pass = 0; pass < decompressions; pass++)
            require(checked(ZSTD_decompress(back, size, packed, packed_size)) == size, "size");
        require(memcmp(data, back, size) == 0, "round trip");
        fwrite(packed, 1, packed_size, stdout);
    }
    ZSTD_freeCCtx(context);
    return 0;
}
