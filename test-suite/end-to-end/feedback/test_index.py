"""A compile reads its own part of a large profile, through an index that is never out of date."""

import mmap
import os
import shutil
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from plugin_checks import GENERATE, Feedback, compile_with
from workspace import Workspace

OTHERS = 1500
OWN = """
    volatile int sink;
    void own(int i) { if (i % 2) sink = i; }
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    ws = Workspace(tmp_path_factory.mktemp("trained"))
    ws.write("own.c", OWN)
    others = (f"void f{n}(int i) {{ if (i > {n}) sink = i; }}\n" for n in range(OTHERS))
    main = "void own(int); int main(void) { for (int i = 0; i < 1000; i++) own(i); }"
    ws.write("others.c", "extern volatile int sink;\n" + "".join(others) + main)
    compile_with(ws, GENERATE, "-fcobra-counts-only", "-O2", "-c", "own.c")
    compile_with(ws, GENERATE, "-fcobra-counts-only", "own.o", "others.c", "-o", "trainee")
    ws.run("./trainee", env={"COBRA_PROFILE": "folder"})
    ws.run("cobra-opt", "merge", "-o", "sealed", "folder")
    return ws.path


@pytest.fixture
def large(ws, trained):
    shutil.copytree(trained, ws.path, dirs_exist_ok=True)
    ws.env["XDG_CACHE_HOME"] = str(ws.path / "cache")
    return ws


def feedback(ws, profile):
    return Feedback(ws, "own.c", use=f"-fcobra-use={profile}")


def cached(ws):
    return {path: path.stat().st_ino for path in ws.path.glob("cache/cobra/*")}


def sections(content):
    """The start and size of each payload, by kind."""
    found, offset = {}, 16
    while offset < len(content) - 8:
        kind, size = struct.unpack_from("<4s4xQ", content, offset)
        found[kind] = (offset + 16, size)
        offset += 16 + -(-size // 8) * 8
    return found


def flip(path, *offsets):
    content = bytearray(path.read_bytes())
    for offset in offsets:
        content[offset] ^= 1
    path.write_bytes(content)


def test_a_folder_and_its_sealed_file_give_the_same_code(large):
    from_file = feedback(large, "sealed")
    assert from_file.entries("own") == 1000 and not cached(large)
    assert [feedback(large, "folder").ir for _ in range(2)] == [from_file.ir] * 2


def test_only_the_index_of_a_sealed_file_is_read_and_damage_there_is_refused(large):
    sealed = large.path / "sealed"
    found = sections(sealed.read_bytes())
    flip(sealed, found[b"UNIT"][0] + 100)
    assert feedback(large, "sealed").entries("own") == 1000
    start, size = found[b"INDX"]
    flip(sealed, *range(start + size // 2, start + size))
    done = large.run("cobra-cc", "-fcobra-use=sealed", "-c", "own.c", status=1)
    assert "sealed: the file was altered or damaged" in done.stderr


def test_a_folder_is_indexed_once_in_private_and_is_left_alone(large):
    before = sorted((large.path / "folder").iterdir())
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: feedback(large, "folder").entries("own"), range(3))) == {1000}
    ((index, inode),) = cached(large).items()
    with open(index):  # keeps its inode from being used again
        feedback(large, "folder")
        assert cached(large) == {index: inode}
    assert not (index.stat().st_mode | index.parent.stat().st_mode) & 0o077
    assert sorted((large.path / "folder").iterdir()) == before


def test_counts_that_change_through_a_mapping_are_seen(large):
    (counts,) = large.path.glob("folder/*.counts")
    with open(counts, "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        at = mapped.find(struct.pack("<QQ", 500, 500), 64)
        mapped[at] = mapped[at]  # only the first write to a page sets the file's times
        assert feedback(large, "folder").entries("own") == 1000
        digest = large.run("cobra-opt", "flags", "--digest", "-fcobra-use=folder").stdout
        mapped[at:at + 16] = struct.pack("<QQ", 1000, 1000)
        assert feedback(large, "folder").entries("own") == 2000
        assert large.run("cobra-opt", "flags", "--digest", "-fcobra-use=folder").stdout != digest


def test_a_damaged_cache_is_mended_and_a_damaged_folder_is_refused(large):
    feedback(large, "folder")
    (index,) = cached(large)
    whole = index.read_bytes()
    flip(index, *range(len(whole) // 2, len(whole) - 24))
    assert feedback(large, "folder").entries("own") == 1000
    assert index.read_bytes() == whole
    (units,) = large.path.glob("folder/*.units")
    flip(units, units.stat().st_size // 2)
    done = large.run("cobra-cc", "-fcobra-use=folder", "-c", "own.c", status=1)
    assert units.name in done.stderr


def test_the_cache_stays_bounded(large):
    feedback(large, "folder")
    (index,) = cached(large)
    for number in range(20):
        old = shutil.copy(index, index.with_name(f"{number}.index"))
        os.utime(old, (number, number))
    large.run("./trainee", env={"COBRA_PROFILE": "folder"})
    assert feedback(large, "folder").entries("own") == 2000
    assert len(cached(large)) == 8 and index in cached(large)


def test_a_cache_that_others_can_enter_is_not_used(large):
    (large.path / "cache/cobra").mkdir(parents=True)
    (large.path / "cache/cobra").chmod(0o755)
    large.env.update(HOME=str(large.path / "own.c"), TMPDIR=str(large.path))
    assert feedback(large, "folder").entries("own") == 1000
    assert not cached(large) and list(large.path.glob("cobra-cache-*/*.index"))
