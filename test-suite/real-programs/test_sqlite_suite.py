"""SQLite's quick suite: testfixture with test/veryquick.test. It needs tcl-dev."""

import os
import re
import tempfile
from pathlib import Path

from shipped_tests import JOBS, STEP_LIMIT_S, check_both_builds, step
from workspace import Workspace

# This fails in a plain build too: Debian raises the largest default page size from 8 to 32 kB.
KNOWN_FAILURES = {"io-5.5"}
FEWEST_TESTS = 250_000  # fewer means that the suite stopped early


def as_ordinary_user(ws):
    """Options for `ws.run`. The suite tests file permissions, so it does not work as root."""
    if os.geteuid() != 0:
        return {}
    ws.run("chown", "-R", "nobody:nogroup", ".")
    return {"user": "nobody", "group": "nogroup", "extra_groups": [], "env": {"HOME": str(ws.path)}}


def generate_sources(ws):
    step(ws, "./configure", "--disable-shared", "CFLAGS=-O2")
    step(ws, "make", JOBS, "sqlite3.c")


def build_and_test(ws, cflags):
    step(ws, "make", JOBS, f"CFLAGS={cflags}", "testfixture")
    suite = ["./testfixture", "test/veryquick.test", "--verbose=0"]
    done = ws.run(*suite, cwd="tree", status=None, timeout=STEP_LIMIT_S, **as_ordinary_user(ws))
    summary = re.search(r"(\d+) errors out of (\d+) tests", done.stdout)
    assert summary, f"exit {done.returncode}\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
    failed = " ".join(re.findall(r"Failures on these tests: (.*)", done.stdout)).split()
    assert set(failed) <= KNOWN_FAILURES
    assert int(summary[1]) == len(failed)
    assert int(summary[2]) >= FEWEST_TESTS


def test_sqlite_passes_its_quick_suite_instrumented_and_rebuilt():
    # Not the `ws` fixture: no other user can enter pytest's folders.
    with tempfile.TemporaryDirectory() as folder:
        ws = Workspace(Path(folder))
        check_both_builds(ws, "sqlite3", build_and_test, "sqlite3VdbeExec", generate_sources)
