"""Odd code behaves and counts under every kind of paths as it does under acyclic ones."""

import platform

import pytest
from kind_programs import build, run
from plugin_checks import CODE, paths_of

PROGRAMS = ["exceptions.cc", "coroutines.cc", "computed_goto.c", "irreducible.c", "musttail.c",
            "tail_calls.c", "counted_loops.c", "own_malloc.c", "vfork.c"]
if platform.machine() == "x86_64":
    PROGRAMS += ["longjmp.c", "asm_goto.c", "ifunc.c"]


def paths(ws, profile):
    return {f["name"]: paths_of(f) for f in ws.functions(profile) if f["paths"]}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_odd_code(ws, name, level):
    def check(kind, *flags):
        build(ws, kind, f"-I{CODE}", CODE / name, *flags, level=level)
        profile = kind.split(":")[0]
        return run(ws, profile).stdout, paths(ws, profile)

    expected = check("acyclic")
    for kind in ("k:5", "cyclic", "preferential:acyclic", "trace"):
        assert check(kind, "-fcobra-exceptions") == expected
    ws.run("cobra-opt", "trace", "--last", 100, "trace")
    words = ["report", "--selection", "--top", 100000, "acyclic"]
    ws.write("chosen", ws.run("cobra-opt", *words).stdout)
    assert check("selected:chosen") == expected
