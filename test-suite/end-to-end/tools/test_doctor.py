"""`cobra-opt doctor` on a sound toolchain, and on copies that are broken in one way each."""

import shutil

import pytest
from workspace import PREFIX


@pytest.fixture
def copy(ws):
    for folder in ("bin", "lib", "include"):
        shutil.copytree(PREFIX / folder, ws.path / "it's a copy" / folder)
    return ws.path / "it's a copy"


def test_a_sound_toolchain_passes_and_nothing_is_left(ws):
    ws.env |= {"TMPDIR": str(ws.path), "COBRA_FLAGS": "-fcobra-use=gone", "COBRA_PROFILE": "a/%p"}
    lines = ws.run("cobra-opt", "doctor").stdout.splitlines()
    assert {line.split()[0] for line in lines} == {"ok", "note"}
    assert any("counts are exact" in line for line in lines)
    assert any("a fork loses no count" in line for line in lines)
    assert not list(ws.path.iterdir())


def test_a_monitor_that_takes_no_sample_is_a_warning(ws):
    text = ws.run("cobra-opt", "doctor", env={"COBRA_MONITOR": shutil.which("true")}).stdout
    assert "warning  the monitor samples" in text and "it took no sample" in text


def test_a_missing_file_is_named(ws, copy):
    (copy / "include/cobra/cobra.h").unlink()
    text = ws.run(copy / "bin/cobra-opt", "doctor", status=1).stdout
    assert "cobra.h: No such file or directory; install COBRA again" in text


@pytest.mark.parametrize(
    "file, claim",
    [("CobraPass.so", "clang loads the plugin"), ("libcobra_rt.a", "an instrumented program runs")],
)
def test_a_damaged_file_fails_its_check_with_the_cause_and_the_way_out(ws, copy, file, claim):
    (copy / "lib" / file).write_text("damaged")
    text = ws.run(copy / "bin/cobra-opt", "doctor", status=1).stdout
    assert text.count("FAILED") == 1
    failure = text[text.index(f"FAILED   {claim}"):]
    assert file in failure and "To fix it" in failure


def test_an_unwritable_profile_folder_is_a_warning(ws):
    ws.write("file", "")
    text = ws.run("cobra-opt", "doctor", env={"COBRA_PROFILE": "file/counts"}).stdout
    assert "warning  programs started here can write" in text and "set COBRA_PROFILE" in text


def test_a_missing_temporary_folder_is_named(ws):
    text = ws.run("cobra-opt", "doctor", env={"TMPDIR": "gone"}, status=1).stdout
    assert "gone: cannot make a temporary folder" in text
