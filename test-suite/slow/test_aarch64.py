"""The runtime, cross-compiled for AArch64, passes its scenarios under qemu-user.

Left out are those that the emulator cannot run: it cannot exec a foreign program, turns vfork into
fork, and ignores MADV_WIPEONFORK."""

import signal

import pytest
from runtime.test_endings import ENDINGS, no_core_dumps  # noqa: F401
from runtime_programs import (ROOT, SOURCES, assert_batches, blocks_used, build, run_quietly,
                              run_with_warning)
from workspace import CASES, Workspace

TARGET = "aarch64-linux-gnu"
QEMU = ("qemu-aarch64", "-L", f"/usr/{TARGET}")
CROSS = ("clang", f"--target={TARGET}")
INSTRUMENTING = ("cobra-cc", f"--target={TARGET}", "-fcobra-generate")


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    ws = Workspace(tmp_path_factory.mktemp("aarch64"))
    ws.run("cmake", ROOT, "-GNinja", "-DCOBRA_RUNTIME_ONLY=ON", "-DCOBRA_WERROR=ON",
           "-DCMAKE_SYSTEM_NAME=Linux", f"-DCMAKE_C_COMPILER={TARGET}-gcc", timeout=3600)
    ws.run("ninja", timeout=3600)
    ws.run("cmake", "--install", ".", "--prefix", "installed")
    return ws.path / "installed/lib/libcobra_rt.a"


@pytest.fixture
def program(runtime):
    def link(source, *flags, inputs=()):
        """The first flag goes to the link as well."""
        compiled = build(source, INSTRUMENTING, "-c", *flags)
        return build(compiled, CROSS, *inputs, runtime, *flags[:1])

    return link


@pytest.mark.parametrize("kind", ["-pie", "-static"])
def test_counts_and_status_survive_each_ending(ws, program, kind):
    endings = [ending for ending in ENDINGS if "exec" not in ending[0]]
    for scenario, status, _ in endings:
        ws.run(*QEMU, program("endings.c", kind), *scenario.split(), status=status)
    assert_batches(ws, sum(batches for _, _, batches in endings))


def test_a_fault_in_an_endless_loop_keeps_every_completed_turn(ws, program):
    ws.run(*QEMU, program("endings.c", "-pie"), "by_fault_in_endless_loop", 1234,
           status=-signal.SIGSEGV)
    assert sum(ws.path_counts("march")) == 1234


@pytest.mark.parametrize("source, scenario, batches", [
    ("threads.c", "contend 16 200", 3200),
    ("threads.c", "on_fresh_stacks 50", 50),
    ("threads.c", "in_key_destructors 4", 4),
    ("threads.c", "cancelled", 6),
    ("forks.c", "once", 5),
    ("forks.c", "prefork", 17),
    ("forks.c", "one_after_another", 100),
    ("forks.c", "from_second_thread", 7),
    ("forks.c", "with_fork_handlers", 4),
    ("forks.c", "daemonise", 9),
    ("confined.c", "without_descriptors threads 4", 9),
    ("confined.c", "without_descriptors children 4", 9),
    ("api.c", "drop_warm_up", 3),
    ("api.c", "with_threads", 3),
    ("api.c", "reset_often", 10),
    ("api.c", "in_signal_handler", 1),
])
def test_no_count_is_lost_or_doubled(ws, program, source, scenario, batches):
    run_quietly(ws, *QEMU, program(source), *scenario.split())
    assert_batches(ws, batches)


@pytest.mark.parametrize("kind", ["threads", "children"])
def test_workers_without_descriptors_have_counters_of_their_own(ws, program, kind):
    run_quietly(ws, *QEMU, program("confined.c"), "without_descriptors", kind, 4)
    assert blocks_used(ws) == 5


def test_a_warning_is_written(ws, program):
    ws.write("file", "")
    warning = run_with_warning(ws, *QEMU, program("guest.c"), "one_batch",
                               env={"COBRA_PROFILE": "file/counts"})
    assert "not a directory" in warning


def test_threads_that_run_at_once_have_counters_of_their_own(ws, program):
    run_quietly(ws, *QEMU, program("threads.c"), "contend", 16, 1)
    assert blocks_used(ws) == 17


@pytest.mark.parametrize("flag", ["-O2", "-O0", "-fPIC"])
def test_slow_paths_keep_arguments_and_errno(ws, program, flag):
    host = program("probed.c", flag, inputs=(SOURCES / "first_count.c",))
    run_quietly(ws, *QEMU, host, "with_arguments")
    assert ws.entries("spell_pairs") == 3


def test_libraries_are_loaded_and_unloaded(ws, program):
    library = program("library.c", "-shared", "-fPIC")
    run_quietly(ws, *QEMU, build("loader.c", CROSS), "reload", library, 20)
    assert_batches(ws, 20, name="library_step")
    assert blocks_used(ws) == 1


def test_the_monitor_is_started(ws, program):
    """The emulator refuses a child that sends no signal when it ends, so this one sends one."""
    header = ws.write("emulated.h", """
        #include <sched.h>
        #undef CLONE_VM
        #define CLONE_VM SIGCHLD
    """)
    launch = build(ROOT / "runtime/core/launch.c", CROSS, "-c", "-D_GNU_SOURCE", f"-I{ROOT}",
                   "-include", header)
    ws.run("mkfifo", "started")
    monitor = ws.write("monitor", f'#!/bin/sh\necho "$1" > "{ws.path}/started"\n')
    monitor.chmod(0o755)
    run_quietly(ws, *QEMU, program("endings.c", "-pie", inputs=(launch,)), "by_return",
                env={"COBRA_MONITOR": str(monitor)})
    assert ws.run("cat", "started").stdout == f"{ws.path}/cobra-profile\n"


@pytest.mark.parametrize("flag", ["-fcobra-sampled", "-fcobra-memory"])
def test_other_modes_count_and_keep_the_programs_result(ws, program, flag):
    source, arguments = CASES / "correlated.c", ("together", "1")
    expected = ws.run(build(source, ("clang",)), *arguments).stdout
    assert run_quietly(ws, *QEMU, program(source, "-pie", flag), *arguments) == expected
    assert ws.entries("route") == pytest.approx(4_000_000, rel=0.5 * (flag == "-fcobra-sampled"))


def test_the_monitor_compiles(ws):
    """Its libraries' headers serve any processor, but linking would need AArch64 packages."""
    includes = ws.run("pkg-config", "--cflags", "json-c").stdout.split()
    ws.run(f"{TARGET}-gcc", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE",
           '-DCOBRA_VERSION=""', f"-I{ROOT}", *includes,
           *(path for layer in ("perf", "binary", "monitor")
             for path in ROOT.glob(f"{layer}/**/*.c")))
