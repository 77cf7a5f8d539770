"""Unmodified Debian trees of each build system go through `optimize` and pass their own tests."""

import shutil

import pytest
from kit import fetch

TREES = {
    "tinyxml2": {
        "build": "cmake -B out -GNinja -DCMAKE_BUILD_TYPE=Release && "
        "cmake --build out --clean-first",
        "train": "out/xmltest resources/dream.xml",
        "check": "ctest --test-dir out --no-tests=error",
        "library_function": "tinyxml2::XMLDocument::Identify",
    },
    "fribidi": {
        "build": "(test -e out || meson setup out -Ddocs=false -Dbuildtype=release) && "
        "ninja -C out clean && ninja -C out",
        "train": "out/bin/fribidi README.md test/*.input",
        "check": "meson test -C out --timeout-multiplier 0",
        "library_function": "fribidi_get_par_embedding_levels_ex",
    },
    "libyaml": {
        "prepare": "autoreconf --install && ./configure --disable-static CC=cobra-cc",
        "build": "make clean && make",
        "train": "tests/run-loader examples/*.yaml",
        "check": "make check",
        "library_function": "yaml_parser_parse",
    },
}


@pytest.mark.parametrize("package", TREES)
def test_a_debian_tree_is_optimised_and_passes_its_own_tests(ws, package):
    tree = TREES[package]
    shutil.copytree(fetch(package), ws.path / "tree", symlinks=True)
    ws.run("sh", "-c", tree.get("prepare", ""), cwd="tree", timeout=3600)
    options = [f"--{step}={tree[step]}" for step in ("build", "train", "check")]
    done = ws.run("cobra-opt", "optimize", "--runs=2", *options, cwd="tree", timeout=3600)
    assert "passed the check" in done.stdout and "warning" not in done.stderr
    assert ws.entries(tree["library_function"], "tree/cobra.profile") > 0
