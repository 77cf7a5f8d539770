"""Whatever reads a bad profile fails with status 1, and names the file and the cause."""

import os
import resource
import shutil
import struct
import subprocess

import pytest
from report_programs import build, train, train_pick
from workspace import Workspace

MEMORY_CAP = 64 << 20


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    ws = Workspace(tmp_path_factory.mktemp("originals"))
    train_pick(ws, {"folder": (1, 2)})
    ws.run("cobra-opt", "merge", "-o", "sealed", "folder")
    shutil.copy(ws.path / "sealed", ws.path / "good")
    return ws.path


@pytest.fixture
def copies(ws, originals):
    shutil.copytree(originals, ws.path, dirs_exist_ok=True)
    return ws


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


def assert_refused(ws, profile, culprit, cause):
    for command in ("report", "report --json", "diff good", "merge -o out good"):
        done = ws.run("cobra-opt", *command.split(), profile, status=1, preexec_fn=cap_memory)
        assert f"{culprit}: " in done.stderr and cause in done.stderr
        assert done.stdout == ""
    assert not (ws.path / "out").exists()
    done = ws.run("cobra-cc", f"-fcobra-use={profile}", "-O2", "-c", "pick.c", status=1)
    assert culprit in done.stderr


def patch(offset, replacement):
    def change(content):
        return content[:offset] + replacement + content[offset + len(replacement):]

    return change


def flip(offset):
    return lambda content: patch(offset, bytes([content[offset] ^ 1]))(content)


ANY_FILE = {
    "empty": (lambda content: b"", "is empty"),
    "cut in the header": (lambda content: content[:5], "cut short"),
    "cut in half": (lambda content: content[: len(content) // 2], "cut short"),
    "longer": (lambda content: content + b"\0", "altered"),
    "newer": (patch(8, struct.pack("<II", 2, 5)), "version 2.5 is newer"),
}
CASES = [(file, name, *damage) for file in ("sealed", "folder/*.units", "folder/*.counts")
         for name, damage in ANY_FILE.items()] + [
    ("sealed", "altered", flip(100), "altered"),
    ("sealed", "foreign", lambda content: b"\x81rforpl\xff" + content[8:], "not a COBRA profile"),
    ("folder/*.units", "altered", flip(100), "altered"),
    ("folder/*.units", "many units", patch(24, struct.pack("<Q", 2**40)), "past the limit"),
    ("folder/*.units", "huge unit", patch(40, struct.pack("<I", 2**32 - 8)), "past the limit"),
    ("folder/*.counts", "other key", flip(16), "altered"),
    ("folder/*.counts", "many blocks", patch(32, struct.pack("<Q", 2**60)), "past the limit"),
]


@pytest.mark.parametrize("file, name, damage, cause", CASES, ids=[f"{c[0]} {c[1]}" for c in CASES])
def test_a_damaged_file_is_refused(copies, file, name, damage, cause):
    path = next(copies.path.glob(file))
    path.write_bytes(damage(path.read_bytes()))
    assert_refused(copies, file.split("/")[0], str(path.relative_to(copies.path)), cause)


def test_what_is_no_profile_is_refused(copies):
    (copies.path / "bare").mkdir()
    os.mkfifo(copies.path / "pipe")
    part = str(next(copies.path.glob("folder/*.units")).relative_to(copies.path))
    assert_refused(copies, "absent", "absent", "No such file")
    assert_refused(copies, "bare", "bare", "holds no profile")
    assert_refused(copies, "pipe", "pipe", "not a regular file")
    assert_refused(copies, part, part, "name the folder")


def test_counts_without_their_units_are_refused(copies):
    units = next(copies.path.glob("folder/*.units"))
    units.unlink()
    assert_refused(copies, "folder", ".counts", f"{units.name}, which says what it counts")


def test_a_huge_file_is_refused_under_a_memory_cap(copies):
    os.truncate(copies.path / "sealed", 1 << 32)
    assert_refused(copies, "sealed", "sealed", "altered")
    os.truncate(copies.path / "sealed", 1 << 36)
    assert_refused(copies, "sealed", "sealed", "past the limit")


def test_a_profile_that_is_being_written_is_not_damaged(ws):
    ws.write("a.c", """
        #include <unistd.h>
        volatile int v;
        __attribute__((noinline)) void tick(void) { v++; }
        int main(int argc, char **argv) {
            do {
                tick();
                usleep(100);
            } while (argc > 1);
        }
    """)
    build(ws, "a.c")
    train(ws, "p")
    env = {**ws.env, "COBRA_PROFILE": str(ws.path / "p")}
    servers, seen = [], []
    try:
        for _ in range(12):
            servers.append(subprocess.Popen([ws.path / "a", "forever"], env=env))
            seen.append(ws.entries("tick", "p"))
    finally:
        for server in servers:
            server.kill()
            server.wait()
    assert seen == sorted(seen) and seen[-1] > seen[0]
