"""Large blocks get huge pages, in a program that was seen to wait for memory."""

from pathlib import Path

import pytest
from plugin_checks import USE, compile_with, train
from workspace import CASES

MB = 1 << 20
# glibc maps one page more for the third than its last byte needs.
SIZES = [str(size) for size in (100, 8 * MB, 4 * MB - 16, 1025 * MB)]


@pytest.mark.skipif(not Path("/sys/kernel/mm/transparent_hugepage").exists(), reason="no THP")
def test_only_large_blocks_are_advised_and_each_stays_one_mapping(ws):
    source = CASES / "large_blocks.c"
    train(ws, "-O2", "-fcobra-counts-only", source, arguments=["100"])
    compile_with(ws, "-O2", USE, source, "-o", "calm")
    assert ws.run("./calm", *SIZES).stdout.split() == ["plain"] * 4
    eager = ["-Xclang", "-mllvm", "-Xclang", "-cobra-eager"]
    compile_with(ws, "-O2", USE, *eager, source, "-o", "app")
    assert ws.run("./app", *SIZES).stdout.split() == ["plain", "huge", "huge", "plain"]
