/* Usage: bzip2 FILE. Checks a round trip and writes the compressed bytes. */
#include "bzlib.h"
#include "common.h"

int main(int argc, char **argv) {
    require(argc == 2, "usage: FILE");
    size_t size;
    char *data = read_file(argv[1], &size);
    unsigned packed_size = size + size / 100 + 600, back_size = size;
    char *packed = malloc(packed_size), *back = malloc(size + 1);
    require(packed && back, "malloc");
    require(BZ2_bzBuffToBuffCompress(packed, &packed_size, data, size, 9, 0, 0) == BZ_OK,
            "compress");
    require(BZ2_bzBuffToBuffDecompress(back, &back_size, packed, packed_size, 0, 0) == BZ_OK,
            "decompress");
    require(back_size == size && memcmp(data, back, size) == 0, "round trip");
    fwrite(packed, 1, packed_size, stdout);
    return 0;
}
