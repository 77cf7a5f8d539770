"""What the tests of the plugin share: verified builds, and what LLVM makes of a profile."""

import hashlib
import re
from collections import Counter
from pathlib import Path

import pytest
from workspace import CASES, LLVM_MAJOR, VERIFY

CODE = CASES / "code"
GENERATE = "-fcobra-generate"
USE = "-fcobra-use=cobra-profile"
# Entry counts are fitted to LLVM's frequencies, which LLVM 16 rounds to a few bits.
COUNT_ERROR = 0.05 if LLVM_MAJOR == 16 else 0
needs_quiet_tsan = pytest.mark.skipif(
    LLVM_MAJOR == 16, reason="the thread sanitizer of clang 16 cannot be told to skip counters"
)


def compile_with(ws, *words, **options):
    """Runs the wrapper that suits the sources, with LLVM's verifier on."""
    is_cxx = any(Path(word).suffix == ".cc" for word in words)
    driver = ["cobra-c++", "-std=c++20"] if is_cxx else ["cobra-cc"]
    return ws.run(*driver, *VERIFY, *words, **options)


def train(ws, *words, arguments=()):
    """Builds an instrumented program and runs it. Returns what it printed."""
    compile_with(ws, GENERATE, *words, "-o", "trainee")
    return ws.run("./trainee", *arguments).stdout


def run_three_builds(ws, *words, arguments=()):
    """Plain, instrumented and rebuilt must print the same, which is returned."""
    compile_with(ws, *words, "-o", "plain")
    expected = ws.run("./plain", *arguments).stdout
    assert train(ws, *words, arguments=arguments) == expected
    compile_with(ws, USE, "-fcobra-stale=error", *words, "-o", "rebuilt")
    assert ws.run("./rebuilt", *arguments).stdout == expected
    return expected


def paths_of(function):
    """Counts by sequence of lines."""
    paths = Counter()
    for path in function["paths"]:
        paths[tuple(path["lines"])] += path["count"]
    return paths


def lines_with(source, text):
    return [n for n, line in enumerate(source.read_text().splitlines(), 1) if text in line]


def target_hash(name):
    """What LLVM's value profiles call a function."""
    return int.from_bytes(hashlib.md5(name.encode()).digest()[:8], "little", signed=True)


class Feedback:
    """One file compiled with a profile: its messages, and the counts that LLVM then believes."""

    def __init__(self, ws, source, *flags, use=USE, cwd="."):
        self.ws = ws
        # Unrolling and peeling only estimate the counts of their copies.
        words = ["-O2", "-fno-unroll-loops", use, *flags, "-S", "-emit-llvm", source, "-o", "-"]
        done = compile_with(ws, *words, cwd=cwd)
        self.messages = done.stderr
        self.ir = done.stdout

    def definition(self, function):
        found = re.search(rf"^define [^\n]*@{function}\(.*?^}}", self.ir, re.M | re.S)
        assert found, f"{function} is not defined"
        return found[0]

    def node(self, number):
        return re.search(rf"^!{number} = !{{(.*)}}", self.ir, re.M)[1]

    def entries(self, function):
        """None if the function has no count."""
        note = re.search(r"!prof !(\d+)", self.definition(function).splitlines()[0])
        return int(self.node(note[1]).split()[-1]) if note else None

    def attributes(self, function):
        group = re.search(r" #(\d+)", self.definition(function))[1]
        return re.search(rf"^attributes #{group} = {{(.*)}}", self.ir, re.M)[1].split()

    def select_weights(self, function):
        notes = re.findall(r"= select .*!prof !(\d+)", self.definition(function))
        return [[int(n) for n in re.findall(r"i32 (\d+)", self.node(note))] for note in notes]

    def recorded_targets(self, function):
        """The counts at its one call through a pointer, by target_hash."""
        (note,) = re.findall(r"call [^@\n]*!prof !(\d+)", self.definition(function))
        _total, *pairs = map(int, re.findall(r"i64 (-?\d+)", self.node(note)))
        return dict(zip(pairs[::2], pairs[1::2]))

    def calls(self, function):
        """How often it is expected to call each callee. A call through a pointer is "*"."""
        ir = self.ir.replace(" optnone", "")  # or its blocks would get no names
        done = self.ws.run("opt", "-S", "-passes=instnamer,print<block-freq>", input=ir)
        table = done.stderr.split(f"block-frequency-info: {function}\n")[1].split("\n\n")[0]
        counts = dict(re.findall(r" - (\S+): .*count = (\d+)", table))
        if LLVM_MAJOR == 16:  # its own counts come from the rounded frequencies
            shares = re.findall(r" - (\S+): float = ([^,]+)", table)
            counts = {block: round(float(each) * self.entries(function)) for block, each in shares}
        body = re.search(rf"^define [^\n]*@{function}\(.*?^}}", done.stdout, re.M | re.S)[0]
        calls = Counter()
        for line in body.splitlines()[1:]:
            if label := re.match(r"(\S+):", line):
                count = int(counts[label[1]])
            elif call := re.search(r"\b(?:call|invoke) .*?([@%])([\w.]+)\(", line):
                calls[call[2] if call[1] == "@" else "*"] += count
        return calls
