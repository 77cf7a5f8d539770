"""The installed tree, and the script that installs the packages that COBRA needs."""

import shutil

import pytest
from workspace import PREFIX, TEST_SUITE

ROOT = TEST_SUITE.parent
INSTALLED = [
    "bin/cobra-cc",
    "bin/cobra-c++",
    "bin/cobra-clang",
    "bin/cobra-clang++",
    "bin/cobra-llvm-ar",
    "bin/cobra-opt",
    "lib/CobraPass.so",
    "lib/libcobra_adapt.so",
    "lib/libcobra_heap.a",
    "lib/libcobra_rt.a",
    "lib/libcobra_rt.so",
    "include/cobra/cobra.h",
]


@pytest.fixture
def moved(ws):
    ws.run("cmake", "--install", PREFIX, "--prefix", ws.path / "first")
    return (ws.path / "first").rename(ws.path / "moved, it's here")


def test_a_moved_tree_uses_its_own_files_through_a_link(ws, moved):
    assert all((moved / file).exists() for file in INSTALLED)
    (ws.path / "cc").symlink_to(moved / "bin/cobra-cc")
    jobs = ws.run("./cc", "-###", "-fcobra-generate", "-xc", "/dev/null").stderr
    for file in ("lib/CobraPass.so", "lib/libcobra_rt.a", "include"):
        assert str(moved / file) in jobs


def test_a_moved_tree_optimises_the_example_in_a_folder_with_spaces(ws, moved):
    shutil.copytree(ROOT / "examples/pebble", ws.path / "my project")
    ws.write("my project/short", "fn main() { for i = 1 to 1000 { print(i % 7); } }")
    options = ["--build", "make -B && command -v $CC > compiler", "--train", "./pebble short"]
    options += ["--check", "make check", "--runs", "2"]
    ws.run(moved / "bin/cobra-opt", "optimize", *options, cwd="my project")
    assert (ws.path / "my project/compiler").read_text().startswith(str(moved))
    assert ws.entries("print", "my project/cobra.profile") == 1000


def install_packages(ws, tools, status=0):
    """Runs the script on a mock system that has only `tools`. Returns what it said and did."""
    for name, script in tools.items():
        ws.write(f"system/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    for name in ("env", "grep"):
        (ws.path / "system" / name).symlink_to(shutil.which(name))
    script = ROOT / "scripts/install-packages.sh"
    return ws.run(script, "build", env={"PATH": str(ws.path / "system")}, status=status).stderr


LACKS_TWO = {
    "dpkg-query": "case $4 in cmake) exit 1;; uthash-dev) echo config-files;; "
    "*) echo installed;; esac",
    "apt-get": 'echo "ran $DEBIAN_FRONTEND $*"',
}
SUDO = {"sudo": 'echo "ran sudo"; "$@"'}


@pytest.mark.parametrize("user", [0, 1000])
def test_missing_packages_are_named_then_installed_with_sudo_if_needed(ws, user):
    said = install_packages(ws, {**LACKS_TWO, **SUDO, "id": f"echo {user}"})
    assert [line for line in said.splitlines() if line != "ran sudo"] == [
        "Installing the missing packages: cmake uthash-dev",
        "ran noninteractive -q update",
        "ran noninteractive -q install --yes --no-install-recommends cmake uthash-dev",
    ]
    assert ("ran sudo" in said) == (user != 0)


def test_nothing_runs_when_no_package_is_missing(ws):
    assert install_packages(ws, {**LACKS_TWO, "dpkg-query": "echo installed"}) == ""


def test_without_sudo_the_user_is_given_the_command(ws):
    said = install_packages(ws, {**LACKS_TWO, "id": "echo 1000"}, status=1)
    assert "apt-get install cmake uthash-dev" in said and "ran" not in said


def test_another_system_gets_the_list(ws):
    assert "llvm-19-dev" in install_packages(ws, {"id": "echo 0"})
