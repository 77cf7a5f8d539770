#!/usr/bin/env python3
"""Check that Csmith's random programs print the same plain, instrumented and rebuilt."""

import argparse
import enum
import itertools
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Variant:
    """A way to instrument and rebuild. Every program takes the first; the rest take turns."""

    name: str
    generate: tuple[str, ...] = ()  # added to -fcobra-generate
    use: tuple[str, ...] = ()  # added to -fcobra-use
    is_exact: bool = True
    is_forced_too: bool = False  # also rebuilt with FORCED_FLAGS, and then with scrambled counts


VARIANTS = [
    Variant("default", is_forced_too=True),
    Variant("sampled", ("-fcobra-sampled",), is_exact=False),
    Variant("memory", ("-fcobra-memory",)),
    Variant("runs", ("-fcobra-paths=k:3",), is_forced_too=True),
]
TURNS = 5  # one seed in so many takes each further variant; prime to the number of modes

# A seed picks one of these, for all of its builds.
MODES = [
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    "-Os",
    "-O2 -flto=thin -fuse-ld=lld",
    "-O2 -flto -fuse-ld=lld",
]

# Small enough that a build takes a fraction of a second.
CSMITH_OPTIONS = ["--max-funcs", "5", "--max-block-depth", "4"]
COMMON_FLAGS = ["-w", "-I/usr/include/csmith"]
VERIFY_FLAGS = ["-fverify-intermediate-code", "-Xclang", "-llvm-verify-each"]
# Every transform wherever it is legal. Few would find anything hot in so short a run.
FORCED_FLAGS = ["-fcobra-phases", "-Xclang", "-mllvm", "-Xclang", "-cobra-eager"]

PLAIN_LIMIT_S = 0.5  # a Csmith program ends in milliseconds, or hardly ever
STEP_LIMIT_S = 120  # for any other step, so only a hang reaches it


class Outcome(enum.Enum):
    SAME = enum.auto()
    UNUSABLE = enum.auto()
    FAILED = enum.auto()


class Failure(Exception):
    """What went wrong with one program."""


@cache
def verify_flags(tools: Path) -> list[str]:
    """Clang 16 has no switch for the verifier."""
    version = subprocess.check_output([tools / "cobra-opt", "--version"], text=True)
    return [] if "LLVM 16." in version else VERIFY_FLAGS


class Case:
    """One seed's program, in a folder of its own. The folder's `commands` repeats the steps."""

    def __init__(self, prefix: Path, seed: int, folder: Path) -> None:
        self.bin = prefix.resolve() / "bin"
        self.seed = seed
        self.mode = MODES[seed % len(MODES)]
        self.folder = folder
        turn = seed % TURNS
        self.extra_variant = VARIANTS[1:][turn:turn + 1]

    def check(self) -> Outcome:
        """Raises Failure, or TimeoutExpired, if a step fails or an output differs."""
        self._step("csmith", "--seed", str(self.seed), *CSMITH_OPTIONS, "-o", "program.c")
        self._build("plain")
        try:
            expected = self._step("./plain", limit_s=PLAIN_LIMIT_S)
        except (subprocess.TimeoutExpired, Failure):  # then there is nothing to compare with
            return Outcome.UNUSABLE
        for variant in [VARIANTS[0], *self.extra_variant]:
            profile = f"{variant.name}-profile"
            generate = [f"-fcobra-generate={profile}", *variant.generate]
            self._compare(f"{variant.name}-instrumented", generate, expected)
            if variant.is_exact:
                self._check_profile(profile)
            use = [f"-fcobra-use={profile}", "-fcobra-stale=error", *variant.use]
            self._compare(f"{variant.name}-rebuilt", use, expected)
            if variant.is_forced_too:
                forced = [*use, *FORCED_FLAGS]
                scramble = ["-Xclang", "-mllvm", "-Xclang", f"-cobra-scramble={self.seed}"]
                self._compare(f"{variant.name}-forced", forced, expected)
                self._compare(f"{variant.name}-scrambled", forced + scramble, expected)
        return Outcome.SAME

    def _compare(self, program: str, flags: list[str], expected: str) -> None:
        self._build(program, *verify_flags(self.bin), *flags)
        printed = self._step(f"./{program}")
        if printed != expected:
            raise Failure(f"{program} printed {printed!r}, and plain {expected!r}")

    def _check_profile(self, profile: str) -> None:
        """Builds that ignored their flags would agree too, so look for a count that is known."""
        report = json.loads(self._step(str(self.bin / "cobra-opt"), "report", "--json", profile))
        entries = [each["entries"] for each in report["functions"] if each["name"] == "main"]
        if entries != [1]:
            raise Failure(f"{profile} has {entries} for the entries of main, not [1]")

    def _build(self, program: str, *flags: str) -> None:
        compiler = [str(self.bin / "cobra-cc"), *COMMON_FLAGS, *self.mode.split()]
        self._step(*compiler, *flags, "program.c", "-o", program)

    def _step(self, *argv: str, limit_s: float = STEP_LIMIT_S) -> str:
        """The output of a command, which must succeed without a message."""
        with open(self.folder / "commands", "a") as log:
            print(shlex.join(argv), file=log)
        env = {name: value for name, value in os.environ.items() if not name.startswith("COBRA_")}
        done = subprocess.run(
            argv, cwd=self.folder, env=env, capture_output=True, text=True, timeout=limit_s
        )
        if done.returncode or done.stderr:
            raise Failure(f"exit {done.returncode}: {shlex.join(argv)}\n{done.stderr}")
        return done.stdout


def try_seed(prefix: Path, seed: int, failures: Path) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch:
        case = Case(prefix, seed, Path(scratch))
        try:
            return case.check()
        except (Failure, subprocess.TimeoutExpired) as error:
            kept = failures / str(seed)
            shutil.rmtree(kept, ignore_errors=True)
            shutil.copytree(scratch, kept)
            print(f"seed {seed} ({case.mode}), kept in {kept}: {error}", file=sys.stderr)
            return Outcome.FAILED


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--prefix", type=Path, required=True, metavar="DIR", help="COBRA's build or install folder")
    add("--seeds", type=int, required=True, metavar="N", help="how many programs to compare")
    add("--first", type=int, default=1, metavar="K", help="the first seed (default: 1)")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), metavar="J",
        help="how many at once (default: one a core)")
    add("--out", type=Path, metavar="DIR",
        help="where failing cases are kept (default: PREFIX/csmith-failures)")
    arguments = parser.parse_args()
    if min(arguments.seeds, arguments.jobs) < 1 or arguments.first < 0:
        parser.error("--seeds and --jobs must be at least 1, and --first at least 0")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    failures = arguments.out or arguments.prefix / "csmith-failures"
    seeds = itertools.count(arguments.first)
    tally: Counter[Outcome] = Counter()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        while missing := arguments.seeds - tally[Outcome.SAME] - tally[Outcome.FAILED]:
            batch = itertools.islice(seeds, missing)
            tally.update(pool.map(lambda seed: try_seed(arguments.prefix, seed, failures), batch))
    print(
        f"{tally[Outcome.SAME]} programs printed the same, {tally[Outcome.FAILED]} failed; "
        f"{tally[Outcome.UNUSABLE]} seeds hung or crashed plain, and were replaced"
    )
    return 1 if tally[Outcome.FAILED] else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        sys.exit(f"csmith/run.py: {error}")
