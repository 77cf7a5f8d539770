"""`cobra-opt optimize` takes unmodified trees through their own Makefiles and test data."""

import os
import shutil

import pytest
from kit import fetch

MAKE = f"make -j{os.cpu_count()}"
TREES = {
    "bzip2": {
        "build": f"make clean && {MAKE} bzip2",
        "train": "cat *.c *.ref manual.* > input && export LD_LIBRARY_PATH=. && "
        "./bzip2 < input | ./bzip2 -d | cmp - input",
        "check": "make check",
        "library_function": "BZ2_compressBlock",
    },
    "libzstd": {
        "build": f"make clean && {MAKE} zstd ZSTD_LEGACY_SUPPORT=0",
        "train": "cat lib/*/*.[ch] > input && for level in 1 3 9 15; do "
        "./zstd -$level < input | ./zstd -d | cmp - input || exit; done",
        # Not `make check`, which builds again and runs a script that test_zstd_suite.py has run.
        "check": "./zstd -t tests/golden-decompression/*.zst && "
        "for file in tests/golden-compression/*; do "
        "./zstd -19 < $file | ./zstd -d | cmp - $file || exit; done",
        "library_function": "ZSTD_decompressBlock_internal",
    },
}


@pytest.mark.parametrize("package", TREES)
def test_a_debian_tree_is_optimised_and_passes_its_own_check(ws, package):
    tree = TREES[package]
    shutil.copytree(fetch(package), ws.path / "tree", symlinks=True)
    options = [f"--{step}={tree[step]}" for step in ("build", "train", "check")]
    done = ws.run("cobra-opt", "optimize", *options, cwd="tree", timeout=3600)
    print(done.stderr, done.stdout)
    assert "passed the check" in done.stdout and "warning" not in done.stderr
    assert ws.entries(tree["library_function"], "tree/cobra.profile") > 0
