"""ccache never answers with an object of other flags or another profile, and still has hits."""

import shutil

import pytest
from example_builds import (CHARACTERS, TYPICAL, build_of, ccache_hits, enter_example, train_twice,
                            use_own_ccache)
from workspace import PREFIX

SOURCE = ("-O2", "-Werror", "-MD", "-c", "../src/tally.c")


@pytest.fixture(autouse=True)
def trained(ws):
    enter_example(ws, "make")
    use_own_ccache(ws)
    ws.run("cobra-cc", "-O2", "-fcobra-generate", "../src/tally.c", "../src/main.c")
    train_twice(ws, "./a.out")


def compile_cached(ws, *flags, compiler=("ccache", "cobra-cc"), variable=""):
    done = ws.run(*compiler, *flags, *SOURCE, env={"COBRA_FLAGS": variable})
    assert done.stderr == ""
    return build_of(ws, "tally.o")


def test_the_variable_and_the_profiles_content_are_seen(ws):
    for hits in (0, 4):
        assert compile_cached(ws) == "plain"
        assert compile_cached(ws, variable="-fcobra-generate") == "instrumented"
        for name in ("hot", "cold"):
            shutil.copy(ws.path / f"{name}.cobra", ws.path / "profile")
            assert compile_cached(ws, variable="-fcobra-use=profile") == name
        assert ccache_hits(ws) == hits


def test_more_training_in_a_folder_is_seen_when_ccache_poses_as_the_compiler(ws):
    (ws.path / "cobra-cc").symlink_to(shutil.which("ccache"))
    assert compile_cached(ws, "-fcobra-use=cold", compiler=["./cobra-cc"]) == "cold"
    ws.run("./a.out", TYPICAL, env={"COBRA_PROFILE": "cold"})
    assert compile_cached(ws, "-fcobra-use=cold", compiler=["./cobra-cc"]) == "hot"


def test_an_instrumented_object_is_shared_between_folders_only_with_a_prefix_map(ws):
    for flags, hits in (([], 0), (["-ffile-compilation-dir=."], 1)):
        for box in ("one", "another"):
            ws.write(f"{box}/a.c", "int main(void) {}")
            ws.run("ccache", "cobra-cc", "-fcobra-generate", *flags, "-c", "a.c", cwd=box)
        assert ccache_hits(ws) == hits


def test_printed_flags_carry_the_digest_even_in_depend_mode(ws):
    ws.env["CCACHE_DEPEND"] = "1"
    for name in ("hot", "cold", "hot"):
        shutil.rmtree(ws.path / "profile", ignore_errors=True)
        shutil.copytree(ws.path / name, ws.path / "profile")
        flags = ws.run("cobra-opt", "flags", "--compile", "-fcobra-use=profile").stdout.split()
        assert compile_cached(ws, *flags, compiler=["ccache", "clang"]) == name
    assert ccache_hits(ws) == 1


def test_the_digest_covers_the_plugin(ws):
    for folder in ("bin", "lib"):
        shutil.copytree(PREFIX / folder, ws.path / "copy" / folder)
    command = ("copy/bin/cobra-opt", "flags", "--digest", "-fcobra-generate")
    before = ws.run(*command).stdout
    assert ws.run(*command).stdout == before
    with open(ws.path / "copy/lib/CobraPass.so", "ab") as plugin:
        plugin.write(b"\0")
    assert ws.run(*command).stdout != before


def test_optimize_works_through_a_warm_cache(ws):
    ws.env["CCACHE_DEPEND"] = "1"
    build = f"ccache $CC {' '.join(SOURCE)} && $CC -O2 tally.o ../src/main.c"
    for _ in range(2):
        done = ws.run("cobra-opt", "optimize", "--runs=2", "--build", build,
                      "--train", f"./a.out {TYPICAL}")
        assert done.stderr.count("compiled 2 files") == 3
        assert ws.entries("tally_add", "cobra.profile") == CHARACTERS
        assert build_of(ws, "tally.o") == "hot"
    assert ccache_hits(ws) > 0
