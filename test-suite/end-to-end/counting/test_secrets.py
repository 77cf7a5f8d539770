"""By default no large value of the program's data reaches a profile."""

import struct

import pytest

PROGRAM = """
    #include <stdint.h>
    #include <stdlib.h>
    #include <string.h>
    #define DIVIDE(name, type) \\
        __attribute__((noinline)) type name(type a, type b) { return a / b; }
    DIVIDE(u64, uint64_t) DIVIDE(s64, int64_t) DIVIDE(u32, uint32_t) DIVIDE(s32, int32_t)
    DIVIDE(u128, unsigned __int128)
    char bytes[1 << 20];
    volatile uint64_t sink;
    int main(int argc, char **argv) {
        for (int i = 0; i < 200; i++) {
            sink = u64(i, strtoull(argv[1], 0, 0)) + s64(i, strtoll(argv[2], 0, 0));
            sink = u32(i, strtoull(argv[3], 0, 0)) + s32(i, strtoll(argv[4], 0, 0));
            sink = u128(i, strtoull(argv[1], 0, 0));
            memset(bytes, i, strtoull(argv[5], 0, 0));
        }
    }
"""
LARGE = [2**64 - 59, -0x1D3C5B7A99887761, 2**32 - 5, -65537, 765431]
SMALL = [65521, -65519, 65497, -65479, 65449]


def stored(ws, values):
    ws.run("./program", *values)
    files = b"".join(path.read_bytes() for path in (ws.path / "cobra-profile").glob("*.counts"))
    return [value for value in values if struct.pack("<Q", value % 2**64) in files]


@pytest.mark.parametrize("flags, kept", [([], []), (["-fcobra-all-values"], LARGE)])
def test_large_values_are_kept_only_on_request(ws, flags, kept):
    ws.run("cobra-cc", "-O2", "-fcobra-generate", *flags, ws.write("p.c", PROGRAM), "-o", "program")
    assert stored(ws, LARGE) == kept
    assert stored(ws, SMALL) == SMALL
