"""cobra.mk and cobra.pc, with GNU Make and pkg-config."""

import os
import shutil

import pytest
from example_builds import (ANSWER, CHARACTERS, TYPICAL, build_of, ccache_hits, enter_example,
                            train_twice, use_own_ccache)


def make(ws, *words, **options):
    """Ages the last build first, since a file system's clock may be coarser than a build."""
    for path in ws.path.parent.rglob("*"):
        os.utime(path, ns=(0, path.stat().st_mtime_ns - 10**10))
    return ws.run("make", *words, **options)


def test_including_it_changes_no_plain_build(ws):
    enter_example(ws, "make")
    assert make(ws).stdout.startswith("cc -O2")
    assert sorted(os.listdir(ws.path)) == ["Makefile", "app", "main.o", "tally.o"]


def test_profile_build_trains_checks_and_leaves_the_optimised_build(ws):
    enter_example(ws, "make")
    check = f"COBRA_CHECK=./app {TYPICAL} | grep '29 words'"
    done = make(ws, "-j2", "profile-build", check, "COBRA_OPTIMIZE_OPTIONS=--runs 2")
    assert "passed the check" in done.stdout and "warning" not in done.stderr
    assert ws.entries("tally_add", "cobra.profile") == CHARACTERS
    assert build_of(ws, "tally.o") == "hot"


@pytest.mark.parametrize("compiler", ["gcc", "ccache gcc"])
def test_another_mode_or_profile_rebuilds_and_nothing_else_does(ws, compiler):
    enter_example(ws, "make")
    use_own_ccache(ws, CCACHE_DEPEND="1")
    ws.env |= {"CC": compiler, "CPPFLAGS": "-MD"}
    make(ws, "COBRA_MODE=generate")
    train_twice(ws, "./app")
    use = ("COBRA_MODE=use", "COBRA_PROFILE=it's mine")
    for name in ("hot", "cold", "hot"):
        shutil.copy(ws.path / f"{name}.cobra", ws.path / "it's mine")
        make(ws, *use)
        assert build_of(ws, "tally.o") == name
        assert "up to date" in make(ws, *use).stdout
    assert ws.run("./app", TYPICAL).stdout == ANSWER
    assert ccache_hits(ws) == (2 if "ccache" in compiler else 0)
    make(ws)
    assert build_of(ws, "tally.o") == "plain"


def test_a_mode_reaches_a_sub_make_that_assigns_its_compiler(ws):
    enter_example(ws, "make")
    ws.write("sub/Makefile", "CC = false\napp: ; $(CC) ../../src/*.c -o ../app\n")
    ws.write("Top", """
        include $(shell pkg-config --variable=makefile cobra)
        all: ; $(MAKE) -C sub
    """)
    make(ws, "-f", "Top", "COBRA_MODE=generate")
    ws.run("./app", TYPICAL)
    assert ws.entries("tally_add") == CHARACTERS


@pytest.mark.parametrize("words, complaint", [
    ("COBRA_MODE=on", "it takes off, generate or use"),
    ("COBRA_MODE=use", "cobra-profile: cannot read the profile"),
    ("profile-build COBRA_TRAIN=", "set COBRA_TRAIN"),
])
def test_wrong_settings_are_named_and_cleaning_needs_no_profile(ws, words, complaint):
    enter_example(ws, "make")
    assert complaint in make(ws, *words.split(), status=2).stderr
    make(ws, "clean", "COBRA_MODE=use")
    assert os.listdir(ws.path) == ["Makefile"]


def test_pkg_config_gives_the_plugin_the_header_and_the_runtime(ws):
    enter_example(ws, "pkg-config")
    make(ws)
    ws.run("./app", TYPICAL)
    assert ws.entries("tally_add") == CHARACTERS
    ws.write("api.c", "#include <cobra/cobra.h>\nint main(void) { cobra_reset(); }")
    ws.run("sh", "-c", "gcc api.c $(pkg-config --cflags --libs cobra) && ./a.out")
