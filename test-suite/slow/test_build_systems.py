"""Meson, Autotools, and build folders that were configured before COBRA came."""

import re
import shutil

import pytest
from example_builds import ANSWER, CHARACTERS, TYPICAL, build_of, enter_example, train_twice


def optimize(ws, build, program="out/app", **options):
    return ws.run("cobra-opt", "optimize", "--runs=2", "--build", build,
                  "--train", f"{program} {TYPICAL}", **options)


def follow(ws, advice):
    assert "for another compiler" in advice
    ws.run("sh", "-ec", "\n".join(re.findall(r"(?m)^  ([^|].*)", advice)))


def test_meson_rebuilds_when_the_profile_changes(ws):
    enter_example(ws, "meson")
    ws.run("meson", "setup", "out", "-Dwerror=true", "-Dc_args=-fcobra-generate",
           "-Dc_link_args=-fcobra-generate", env={"CC": "cobra-cc"})
    ws.run("ninja", "-C", "out")
    train_twice(ws, "out/app")
    ws.run("meson", "configure", "out", "-Dc_args=-fcobra-use=../profile", "-Dc_link_args=")
    for name in ("hot", "cold"):
        shutil.copy(ws.path / f"{name}.cobra", ws.path / "profile")
        ws.run("ninja", "-C", "out")
        assert build_of(ws, next(ws.path.glob("out/**/*tally.c.o"))) == name
    assert "no work to do" in ws.run("ninja", "-C", "out").stdout


def test_libtool_links_the_runtime_and_automake_tracks_the_profile(ws):
    enter_example(ws, "autotools", folder="project")  # Automake refuses spaces.
    ws.run("autoreconf", "--install")
    ws.run("./configure", "CC=gcc", "CFLAGS=-O2 -Werror")
    follow(ws, optimize(ws, "make clean && make", "./app", status=1).stderr)
    assert "CFLAGS = -O2 -Werror" in (ws.path / "Makefile").read_text()
    assert "warning" not in optimize(ws, "make clean && make", "./app").stderr
    assert ws.entries("tally_add", "cobra.profile") == CHARACTERS
    assert build_of(ws, "../src/.libs/tally.o") == "hot"

    ws.run("sh", "-c", "make clean && make CC=cobra-cc", env={"COBRA_FLAGS": "-fcobra-generate"})
    train_twice(ws, "./app")
    ws.run("make", "clean")
    for name in ("hot", "cold"):
        shutil.copy(ws.path / f"{name}.cobra", ws.path / "profile")
        ws.run("make", "CC=cobra-cc", env={"COBRA_FLAGS": "-fcobra-use=profile"})
        assert build_of(ws, "../src/.libs/tally.o") == name
    assert ws.run("./app", TYPICAL).stdout == ANSWER


CMAKE = "cmake -B 'my out' -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON"


@pytest.mark.parametrize("example, setup, build, library", [
    ("cmake", f"{CMAKE} -GNinja", "cmake --build 'my out'", "libtally.so"),
    ("cmake", CMAKE, "cd my* && make", "libtally.so"),
    ("meson", "meson setup 'my out' -Ddefault_library=static", "ninja -C 'my out'", "libtally.a"),
])
def test_the_advice_for_a_configured_folder_works_and_keeps_its_options(
        ws, example, setup, build, library):
    enter_example(ws, example)
    ws.run("sh", "-c", setup, env={"CC": "gcc"})
    advice = optimize(ws, build, status=1).stderr
    (ws.path / "my out" / library).unlink()
    follow(ws, advice)

    advice = optimize(ws, build, "'my out/app'", status=1).stderr
    assert "for another compiler" not in advice
    optimize(ws, re.search("give this to --build: (.*)", advice)[1], "'my out/app'")
    assert ws.entries("tally_add", "cobra.profile") == CHARACTERS
    assert (ws.path / "my out" / library).exists()


def test_the_module_scanner_takes_a_wrappers_command(ws):
    ws.write("a.cppm", "module;\n#include <stddef.h>\n#include <cobra/cobra.h>\nexport module a;")
    found = ws.run("cobra-clang-scan-deps", "-format=p1689", "--", "cobra-clang++", "-std=c++20",
                   "-fcobra-generate", "-c", "a.cppm", "-o", "a.o")
    assert '"logical-name": "a"' in found.stdout


def test_optimize_gives_meson_the_archiver_for_lto(ws):
    ws.write("l.c", "int f(void) { return 0; }")
    ws.write("m.c", "int f(void); int main(void) { return f(); }")
    ws.write("meson.build", """
        project('m', 'c', default_options: ['b_lto=true', 'optimization=2'])
        executable('m', 'm.c', link_with: static_library('l', 'l.c'))
    """)
    ws.write("old/llvm-ar", "#!/bin/sh\necho LLVM").chmod(0o755)
    ws.env["PATH"] = f"{ws.path}/old:{ws.env['PATH']}"
    ws.run("cobra-opt", "optimize", "--runs=2", "--train", "out/m",
           "--build", "rm -rf out && meson setup out && ninja -C out")
    assert ws.entries("f", "cobra.profile") == 1
