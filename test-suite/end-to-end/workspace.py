"""A scratch folder in which a test builds, runs and reports as a user would."""

import json
import os
import subprocess
import textwrap
from pathlib import Path

TEST_SUITE = Path(__file__).resolve().parent.parent
CASES = TEST_SUITE / "cases"
PREFIX = Path(os.environ.get("COBRA_TEST_PREFIX", TEST_SUITE.parent / "build"))
LLVM = Path(os.environ.get("COBRA_TEST_LLVM", "/usr/lib/llvm-19/bin"))
PLUGIN = PREFIX / "lib" / "CobraPass.so"
LLVM_MAJOR = int(subprocess.check_output([LLVM / "llvm-config", "--version"]).split(b".")[0])
# Clang 16 has no switch for the verifier.
VERIFY = ["-fverify-intermediate-code"] if LLVM_MAJOR > 16 else []


class Workspace:
    def __init__(self, path):
        self.path = path
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("COBRA_", "MAKE")) and name != "MFLAGS"
        }
        self.env["XDG_CACHE_HOME"] = f"{path}.cache"
        self.env["PATH"] = f"{PREFIX / 'bin'}:{LLVM}:{os.environ['PATH']}"

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    def run(self, *argv, status=0, env=None, cwd=".", timeout=300, **options):
        """Runs a command, which must end with `status`, unless that is None."""
        done = subprocess.run(
            [str(word) for word in argv],
            cwd=self.path / cwd,
            env={**self.env, **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            **options,
        )
        assert status in (None, done.returncode), f"{argv}: {done.returncode}\n{done.stderr}"
        return done

    def functions(self, profile="cobra-profile"):
        return json.loads(self.run("cobra-opt", "report", "--json", profile).stdout)["functions"]

    def function(self, name, profile="cobra-profile"):
        """The one entry with this name; a C++ function's parameters may be left out."""
        found = [f for f in self.functions(profile) if name in (f["name"], f["name"].split("(")[0])]
        assert len(found) == 1, f"{len(found)} entries are named {name}"
        return found[0]

    def entries(self, name, profile="cobra-profile"):
        return self.function(name, profile)["entries"]

    def path_counts(self, name, profile="cobra-profile"):
        return [path["count"] for path in self.function(name, profile)["paths"]]
