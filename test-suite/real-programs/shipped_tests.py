"""Take a Debian source package through its own tests, instrumented and then rebuilt."""

import shutil

from kit import fetch
from processes import CORES

JOBS = f"-j{CORES}"
STEP_LIMIT_S = 3600  # only a hang reaches it
SHOWN_OUTPUT = 6000


def step(ws, *argv, cwd="tree", env=None):
    """Runs a command, which must succeed. Test runners report failures on standard output."""
    done = ws.run(*argv, cwd=cwd, env=env, status=None, timeout=STEP_LIMIT_S)
    shown = done.stdout[-SHOWN_OUTPUT:] + done.stderr[-SHOWN_OUTPUT:]
    assert done.returncode == 0, f"{argv}: {done.returncode}\n{shown}"
    return done


def check_both_builds(ws, package, build_and_test, witness):
    """Calls `build_and_test(ws)` on a fresh copy of the package in tree/, once for each build.

    `witness` names a function that the tests must reach: it shows that the flags took effect.
    """

    def attempt(flags, profile):
        shutil.rmtree(ws.path / "tree", ignore_errors=True)
        shutil.copytree(fetch(package), ws.path / "tree", symlinks=True)
        ws.env.update(CC="cobra-cc", CXX="cobra-c++", COBRA_FLAGS=flags, COBRA_PROFILE=str(profile))
        build_and_test(ws)

    profile, unwanted = ws.path / "profile", ws.path / "unwanted-profile"
    attempt(f"-fcobra-generate={profile}", profile)
    assert ws.entries(witness, profile) > 0
    attempt(f"-fcobra-use={profile} -fcobra-stale=error", unwanted)
    assert not unwanted.exists()
