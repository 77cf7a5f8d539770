"""Builds the programs of cases/runtime, each way once, and checks the counts that they leave."""

import contextlib
import functools
import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from workspace import CASES, PLUGIN, PREFIX, TEST_SUITE, Workspace

SOURCES = CASES / "runtime"
ROOT = TEST_SUITE.parent
BATCH = 1000  # calls of step(), as in scenario.h
SCENARIO_SECONDS = 60  # a deadlock must not hold up the suite

WRAPPER = ("cobra-cc", "-fcobra-generate")
BARE_PLUGIN = ("clang", f"-fpass-plugin={PLUGIN}")
PLAIN = ("clang",)
SHARED = ("-shared", "-fPIC")

# The wrappers link the runtime's archive; the bare plugin embeds its own build of the core.
both_ways = pytest.mark.parametrize("compiler", [WRAPPER, BARE_PLUGIN], ids=["wrapper", "plugin"])
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change user")

_builds = tempfile.TemporaryDirectory(prefix="cobra-runtime-")


@functools.cache
def build(source, compiler=WRAPPER, *flags):
    """The path of the output. A relative `source` is in cases/runtime."""
    folder = Path(tempfile.mkdtemp(dir=_builds.name))
    output = folder / (Path(source).stem + (".o" if "-c" in flags else ""))
    command = [*compiler, "-O2", f"-I{PREFIX / 'include'}", SOURCES / source, *flags, "-o", output]
    Workspace(folder).run(*command)
    return output


def build_core(*flags):
    """The core's objects, compiled with other flags than the archive's."""
    common = ("-c", "-D_GNU_SOURCE", f"-I{ROOT}", "-ffreestanding", "-fPIC", "-fvisibility=hidden")
    return [build(path, PLAIN, *common, *flags) for path in sorted(ROOT.glob("runtime/core/*.c"))]


def leaving_main():
    """The words of a link that make a program run on after its main thread has left."""
    return build("leave_main.c", PLAIN, "-c"), "-Wl,--wrap=main"


def run_quietly(ws, *argv, status=0, **options):
    """Runs a scenario, which must not warn, and returns what it printed."""
    done = ws.run(*argv, status=None, timeout=SCENARIO_SECONDS, **options)
    assert (done.returncode, done.stderr) == (status, ""), done.stdout
    return done.stdout


def run_with_warning(ws, *argv, **options):
    """Runs a scenario, which must succeed with one warning, and returns that."""
    done = ws.run(*argv, status=None, timeout=SCENARIO_SECONDS, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stderr.count("\n") == 1 and done.stderr.startswith("cobra: warning: ")
    assert "profile" in done.stderr
    return done.stderr


@contextlib.contextmanager
def waiting(ws, *argv, cwd="."):
    """Runs a scenario up to its wait_for_test(), and after the block to its end. What it printed
    meanwhile is then the process's `output` and `errors`."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(argv, cwd=ws.path / cwd, env=ws.env, text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
            process.output, process.errors = process.communicate(timeout=SCENARIO_SECONDS)
            assert process.returncode == 0, process.output
        finally:
            process.kill()


def in_namespaces(ws, *options):
    """The words that run a command as the root of new namespaces. Skips the test if they cannot."""
    words = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *options]
    done = ws.run(*words, "true", status=None)
    if done.returncode:
        pytest.skip(f"this user cannot make namespaces: {done.stderr.strip()}")
    return words


MOUNTS = {
    "tmpfs": "mount -t tmpfs tmpfs mounted",
    # The layers are on a tmpfs, since the test's own folder may be on an overlay already.
    "overlayfs": "mount -t tmpfs tmpfs layers; mkdir layers/lower layers/upper layers/work; "
                 "mount -t overlay overlay mounted "
                 "-o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work",
}
file_systems = pytest.mark.parametrize("file_system", MOUNTS)


def with_folder(test):
    file = test.split("::")[0]
    return next(TEST_SUITE.glob(f"end-to-end/*/{file}")).parent / test


def pass_on_file_system(ws, file_system, *tests):
    """Runs end-to-end tests with their programs and folders on a new mount, or skips."""
    for folder in "layers", "mounted":
        (ws.path / folder).mkdir()
    shell = ["unshare", "--mount", "sh", "-ec", MOUNTS[file_system] + '; exec "$@"', "sh"]
    trial = ws.run(*shell, "true", status=None)
    if trial.returncode:
        pytest.skip(f"this user cannot mount {file_system}: {trial.stderr.strip()}")
    env = {name: value for name, value in os.environ.items() if name.startswith("COBRA_TEST_")}
    done = ws.run(*shell, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider",
                  *map(with_folder, tests),
                  env={**env, "TMPDIR": str(ws.path / "mounted")}, status=None, timeout=3600)
    assert done.returncode == 0, done.stdout + done.stderr


def assert_batches(ws, batches, profile="cobra-profile", name="step"):
    function = ws.function(name, profile)
    steps = batches * BATCH
    assert function["entries"] == steps
    assert [path["count"] for path in function["paths"]] == [steps * 3 // 4, steps // 4]


def blocks_used(ws, profile="cobra-profile"):
    """How many sets of counters have had an owner. Owners that live at once must each have one:
    unlike a lost count, this shows a shared one however the threads were scheduled."""
    used = len(list((ws.path / profile).glob("*.counts")))
    for spare in (ws.path / profile).glob("*.spare"):
        data = spare.read_bytes()
        (block_size,) = struct.unpack_from("<Q", data, 24)
        owners = (data[start + 40:start + 44] for start in range(0, len(data), block_size))
        used += sum(map(any, owners))
    return used
