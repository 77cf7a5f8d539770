"""All the scenarios of the runtime and the monitor, on the file systems of containers."""

import platform
import re

import pytest
from runtime_programs import assert_batches, build, file_systems, pass_on_file_system


@file_systems
@pytest.mark.parametrize("subject", [
    "api", "contexts", "doctor", "endings", "folder", "forks", "libraries", "memory", "misses",
    "monitor", "quiet_guest", "relink", "threads", "top", "trace"])
def test_the_scenarios_pass(ws, file_system, subject):
    pass_on_file_system(ws, file_system, f"test_{subject}.py")


def test_counting_goes_on_when_btrfs_fills_up(ws):
    if tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < (6, 17):
        pytest.skip("before Linux 6.17 a write to a mapping always asks Btrfs for space")
    ws.run("sh", "-ec", "truncate -s 110M image; PATH=$PATH:/sbin mkfs.btrfs image; mkdir disk")
    shell = "unshare", "--mount", "sh", "-ec"
    if ws.run(*shell, "mount -o loop image disk", status=None).returncode:
        pytest.skip("this user cannot mount Btrfs")
    script = """mount -o loop image disk; cd disk; mkfifo ../go ../said
                COBRA_MONITOR=0 "$0" wait_for_others <../go >../said &
                exec 3>../go 4<../said; read ready <&4
                for turn in 1 2 3; do sync -f .; cat /dev/zero >>filler || true; done
                echo >&3; wait $!; cp -r cobra-profile .."""
    ws.run(*shell, script, build("guest.c"))
    assert_batches(ws, 2)
