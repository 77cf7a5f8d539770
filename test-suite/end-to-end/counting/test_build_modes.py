"""Every way to build gives the same counts and the same lines."""

import pytest
from plugin_checks import CODE, GENERATE, USE, compile_with, paths_of
from runtime_programs import build
from workspace import CASES, LLVM_MAJOR, PLUGIN, VERIFY

CORRELATED = CASES / "correlated.c"
BARE = ["clang", *VERIFY, "-gline-tables-only", f"-fpass-plugin={PLUGIN}"]
WRAPPER = ["cobra-cc", *VERIFY, GENERATE]
with_either_driver = pytest.mark.parametrize("driver", [WRAPPER, BARE], ids=["wrapper", "bare"])

LLD = "-fuse-ld=lld"
PLUGIN_IN_LLD = f"-Wl,--load-pass-plugin={PLUGIN}"
MODES = {
    "O0": ["-O0"],
    "O1": ["-O1"],
    "O2": ["-O2", "-fuse-ld=bfd"],
    "O3": ["-O3"],
    "Os": ["-Os"],
    "debug": ["-O2", "-g"],
    "lld": ["-O2", LLD],
    "thin-lto": ["-O2", "-flto=thin", LLD],
    "thin-lto-O0": ["-O0", "-flto=thin", LLD],
    "full-lto": ["-O2", "-flto", LLD],
    "full-lto-gnu-ld": ["-O2", "-flto", "-fuse-ld=bfd"],
    "fat-lto": ["-O2", "-flto=thin", "-ffat-lto-objects", LLD],
    "thin-lto-plugin-in-lld": ["-O2", "-flto=thin", LLD, PLUGIN_IN_LLD],
    "full-lto-plugin-in-lld": ["-O2", "-flto", LLD, PLUGIN_IN_LLD],
    "static": ["-O2", "-static"],
    "static-lld": ["-O2", "-static", LLD],
    "static-pie": ["-O2", "-static-pie"],
    "no-pie": ["-O2", "-fno-pic", "-no-pie"],
}

HAS_FAT_OBJECTS = LLVM_MAJOR > 16
if not HAS_FAT_OBJECTS:
    del MODES["fat-lto"]
FEEDBACK_MODES = [
    mode for mode in ("O0", "O2", "thin-lto-plugin-in-lld", "full-lto", "fat-lto") if mode in MODES
]

BOTH, NEITHER = (18, 19, 20, 21, 22), (18, 20, 21)
FIRST, SECOND = (18, 19, 20, 21), (18, 20, 21, 22)


def check_correlated(ws, threads=2):
    ws.run("./a.out", "together", env={"COBRA_PROFILE": "together"})
    route = ws.function("route", "together")
    assert route["entries"] == 4_000_000
    assert paths_of(route) == {BOTH: 2_000_000, NEITHER: 2_000_000}
    ws.run("./a.out", "apart", threads, env={"COBRA_PROFILE": "apart"})
    route = ws.function("route", "apart")
    assert route["entries"] == threads * 4_000_000
    assert paths_of(route) == dict.fromkeys([BOTH, NEITHER, FIRST, SECOND], threads * 1_000_000)


@with_either_driver
@pytest.mark.parametrize("mode", MODES)
def test_paths_are_exact(ws, mode, driver):
    assert ws.run(*driver, *MODES[mode], CORRELATED).stderr == ""
    check_correlated(ws, threads=16 if mode == "O2" else 2)


@with_either_driver
@pytest.mark.skipif(not HAS_FAT_OBJECTS, reason="clang 16 has no fat objects")
def test_the_machine_code_in_a_fat_object_counts_once(ws, driver):
    ws.run(*driver, "-O2", "-flto", "-ffat-lto-objects", "-c", CORRELATED)
    ws.run(*driver, "correlated.o")
    check_correlated(ws)


@with_either_driver
@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_a_shared_library_counts_in_a_plain_program(ws, driver, linker):
    shared = ["-fPIC", "-shared", "-Wl,-z,defs", f"-fuse-ld={linker}"]
    ws.run(*driver, "-O2", *shared, CORRELATED, "-o", "libroute.so")
    ws.run("clang", "./libroute.so")
    check_correlated(ws)


def test_the_bare_plugin_needs_no_other_flag(ws):
    ws.run("clang", f"-fpass-plugin={PLUGIN}", "-O2", CORRELATED)
    ws.run("./a.out", "together")
    assert ws.path_counts("route") == [2_000_000, 2_000_000]


@pytest.mark.parametrize("mode", FEEDBACK_MODES)
def test_a_feedback_build_is_silent_and_counts_nothing(ws, mode):
    ws.run(*WRAPPER, *MODES[mode], CORRELATED)
    ws.run("./a.out", "together")
    assert compile_with(ws, USE, *MODES[mode], CORRELATED).stderr == ""
    ws.run("./a.out", "apart")
    assert ws.path_counts("route") == [2_000_000, 2_000_000]


def object_file(name, driver, flags):
    """Compiled once for all tests whose flags differ only in how they link."""
    return build(CODE / name, tuple(driver), "-c", *(f for f in flags if f.startswith("-flto")))


@pytest.mark.parametrize("mode", ["O2", "lld", "thin-lto", "full-lto", "static"])
@pytest.mark.parametrize(
    "drivers",
    [(BARE, BARE, ["clang"]), (BARE, WRAPPER, WRAPPER), (WRAPPER, BARE, WRAPPER)],
    ids=["bare", "bare-first", "wrapper-first"],
)
def test_objects_of_either_kind_share_a_link(ws, drivers, mode):
    flags = [*MODES[mode], "-Qunused-arguments"]
    targets = object_file("remote_targets.c", drivers[0], flags)
    calls = object_file("indirect_calls.c", drivers[1], flags)
    assert ws.run(*drivers[2], *flags, targets, calls).stderr == ""
    ws.run("./a.out")
    entries = {function["name"]: function["entries"] for function in ws.functions()}
    assert [entries[name] for name in ("main", "local", "hidden")] == [1, 80_000, 100_000]


@pytest.mark.parametrize("lto", ["-flto=thin", "-flto"])
def test_a_bare_bitcode_object_links_with_a_bare_native_one(ws, lto):
    objects = [
        object_file("remote_targets.c", BARE, [lto]),
        object_file("indirect_calls.c", BARE, []),
    ]
    for order in (objects, objects[::-1]):
        ws.run("clang", "-O2", lto, LLD, *order)
        ws.run("./a.out")
    assert (ws.entries("local"), ws.entries("hidden")) == (160_000, 200_000)
