"""Shared libraries, hosts that replace parts of libc, and what a linked image shows of COBRA."""

import re
import shutil
import sys

import pytest
from runtime_programs import (BARE_PLUGIN, PLAIN, PREFIX, SHARED, WRAPPER, assert_batches,
                              blocks_used, both_ways, build, build_core, run_quietly)

API = {"cobra_region_begin", "cobra_region_end", "cobra_reset", "cobra_snapshot"}
hosts = pytest.mark.parametrize("host", [PLAIN, WRAPPER], ids=["plain_host", "instrumented_host"])


def library(compiler=WRAPPER, *flags):
    return build("library.c", compiler, *SHARED, *flags)


def copies(ws, original, count):
    return [shutil.copy(original, ws.path / f"copy{i}.so") for i in range(count)]


def assert_library_batches(ws, batches, profile="cobra-profile"):
    assert_batches(ws, batches, profile, name="library_step")


def symbols(ws, *arguments):
    listing = ws.run("llvm-nm", "--format=just-symbols", *arguments).stdout
    return {line.split("@")[0] for line in listing.split() if not line.endswith(":")}


def exports(ws, image):
    """GNU ld also lists the hidden bounds of a section, to which nothing can bind."""
    listing = ws.run("llvm-readelf", "--dyn-syms", image).stdout
    return set(re.findall(r"(?:GLOBAL|WEAK) +(?:DEFAULT|PROTECTED) +(?:\d+|ABS) (\w+)", listing))


@both_ways
@hosts
def test_a_thousand_libraries_count_at_once(ws, compiler, host):
    run_quietly(ws, build("loader.c", host), "load_all", *copies(ws, library(compiler), 1000))
    assert_library_batches(ws, 1000)


def test_a_thousand_different_libraries_count_at_once(ws):
    """They differ in their folders, so each needs a record and files of its own."""
    content = library(("cobra-cc", "-fcobra-generate=all/NNNN")).read_bytes()
    paths = [ws.path / f"{i}.so" for i in range(1000)]
    for i, path in enumerate(paths):
        path.write_bytes(content.replace(b"all/NNNN", b"all/%04d" % i))
    run_quietly(ws, build("loader.c", PLAIN), "load_all", *paths)
    assert_library_batches(ws, 1000, "all")
    assert_library_batches(ws, 1, "all/0999")


@both_ways
@hosts
def test_reloading_a_thousand_times_takes_no_more_memory_or_files(ws, compiler, host):
    growth_in_kib = run_quietly(ws, build("loader.c", host), "reload", library(compiler), 1000)
    assert_library_batches(ws, 1000)
    assert int(growth_in_kib) < 256
    assert blocks_used(ws) == (1 if host == PLAIN else 2)


def test_counts_in_a_librarys_constructor_and_destructor_are_kept(ws):
    run_quietly(ws, build("loader.c", PLAIN), "reload", library(WRAPPER, "-DWORKS_WHEN_LOADED"), 2)
    assert_library_batches(ws, 6)


@both_ways
def test_threads_outlive_an_unloaded_library(ws, compiler):
    run_quietly(ws, build("loader.c", PLAIN), "unload_under_threads", library(compiler))
    assert_library_batches(ws, 8)


@both_ways
@pytest.mark.parametrize("scenario", ["fork_while_loaded", "fork_while_unloaded"])
def test_a_plain_hosts_child_gets_its_own_counters(ws, compiler, scenario):
    run_quietly(ws, build("loader.c", PLAIN), scenario, library(compiler))
    assert_library_batches(ws, 5)
    assert blocks_used(ws) == 2


@pytest.mark.parametrize("through_loader", [False, True])
def test_a_late_library_uses_the_folder_that_the_first_one_found(ws, through_loader):
    host = build("loader.c", PLAIN)
    loader = re.findall(r"interpreter: (.*)\]", ws.run("llvm-readelf", "-l", host).stdout)
    run_quietly(ws, *(loader if through_loader else []), host, "load_after_moving", library(),
                library(BARE_PLUGIN), env={"COBRA_PROFILE": "chosen"})
    assert_library_batches(ws, 2, "chosen")
    assert not list((ws.path / "elsewhere").iterdir())


def assert_allocator_counted(ws):
    calls = int.from_bytes((ws.path / "tally").read_bytes(), sys.byteorder)
    assert calls > 0
    assert ws.entries("carve") == calls


def allocator_helper(compiler):
    """Hidden, so that it stays apart from any loaded build of library.c."""
    return build("library.c", compiler, "-c", "-fPIC", "-fvisibility=hidden")


@both_ways
@pytest.mark.parametrize("flags", [(), ("-static",)], ids=["dynamic", "static"])
def test_a_program_may_have_its_own_malloc(ws, compiler, flags):
    allocator = build("allocator.c", compiler, "-c")
    run_quietly(ws, build("minimal.c", compiler, allocator, allocator_helper(compiler), *flags))
    assert_batches(ws, 3)
    assert_allocator_counted(ws)


@both_ways
@hosts
def test_a_preloaded_malloc_may_be_instrumented(ws, compiler, host):
    allocator = build("allocator.c", compiler, *SHARED, allocator_helper(compiler))
    run_quietly(ws, build("minimal.c", host), env={"LD_PRELOAD": str(allocator)})
    assert_allocator_counted(ws)


def test_a_preloaded_malloc_survives_the_loaders_own_allocations(ws):
    """With each library's thread-local storage the loader calls malloc, and at times realloc."""
    allocator = build("allocator.c", WRAPPER, *SHARED, allocator_helper(WRAPPER))
    run_quietly(ws, build("loader.c", PLAIN), "load_all", *copies(ws, library(), 100),
                env={"LD_PRELOAD": str(allocator)})
    assert_allocator_counted(ws)


@both_ways
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_runtime_calls_nothing_that_the_host_has_replaced(ws, compiler, level):
    program = build("minimal.c", compiler, level, build("own_libc.c", compiler, "-c"))
    run_quietly(ws, program, env={"COBRA_PROFILE": "chosen/%h"})
    assert_batches(ws, 3, "chosen")


@both_ways
@pytest.mark.parametrize("flag", ["-pie", "-static"])
def test_counts_made_before_libc_is_ready_go_to_the_chosen_folder(ws, compiler, flag):
    run_quietly(ws, build("early.c", compiler, flag), env={"COBRA_PROFILE": "chosen"})
    assert_batches(ws, 3, "chosen")
    assert not (ws.path / "cobra-profile").exists()


def test_objects_of_two_layout_versions_keep_apart(ws):
    ours = build("library.c", WRAPPER, "-c")
    entry_points = [name for name in symbols(ws, "-u", ours) if name.startswith("__cobra_")]
    version = entry_points[0].rsplit("_v", 1)[1]
    renames = [f"--redefine-sym={name}={name}000" for name in entry_points]
    section = f"cobra_units_v{version}"
    ws.run("llvm-objcopy", *renames, f"--rename-section={section}={section}000", ours, "other.o")
    core = build_core(f"-DCOBRA_ABI_VERSION={version}000")
    ws.run("clang", "-r", *core, "-o", "core.o")
    ws.run("llvm-objcopy", "--wildcard", "--localize-symbol=cobra_*", "core.o")
    run_quietly(ws, build("two_versions.c", WRAPPER, ws.path / "other.o", ws.path / "core.o"))
    assert_batches(ws, 5)
    assert_library_batches(ws, 5)
    assert len(list(ws.path.glob("cobra-profile/*.units"))) == 2
    assert blocks_used(ws) == 8


@both_ways
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_core_needs_only_a_few_symbols(ws, compiler, level):
    plain, instrumented = (symbols(ws, "-Du", library(how, level)) for how in (PLAIN, compiler))
    allowed = {"environ", "__environ", "getauxval", "__register_atfork"}
    assert "getauxval" in instrumented
    assert instrumented - plain <= allowed | API


@both_ways
@pytest.mark.parametrize("linker", ["bfd", "lld"])
@pytest.mark.parametrize("source, flags", [("library.c", SHARED), ("minimal.c", ("-rdynamic",))],
                         ids=["library", "program"])
def test_an_instrumented_image_exports_nothing_new(ws, compiler, linker, source, flags):
    plain, instrumented = (
        exports(ws, build(source, how, *flags, f"-fuse-ld={linker}")) for how in (PLAIN, compiler))
    assert plain
    assert instrumented - {"environ", "_environ", "__environ"} == plain  # libc's, if copied


def test_the_shared_runtime_exports_only_the_api(ws):
    assert exports(ws, PREFIX / "lib" / "libcobra_rt.so") - {"COBRA_1"} == API
