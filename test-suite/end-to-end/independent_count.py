"""Compare COBRA's entry counts with those of clang's front end, which shares no code with it.

One program carries both kinds of counter, so both see the same run, wherever its data lands.
The front end leaves out system headers and implicit C++ members, so those are not compared.
"""

import re
from collections import Counter

LEVELS = ["-O0", "-O2"]

# The front end counts a call even if it is inlined later, so none of the program's may be.
NO_INLINING = ["-fno-inline", "-Dalways_inline=unused"]
# What -fprofile-instr-generate stands for, which the wrappers refuse; the last links its runtime.
FRONT_END = ["-Xclang=-fprofile-instrument=clang",
             "-Xclang=-fprofile-instrument-path=clang.profraw", "-fcreate-profile"]
COUNTING_FLAGS = ["-fcobra-generate", *FRONT_END, *NO_INLINING]


def front_end_entries(ws):
    listing = ws.run("llvm-profdata", "show", "--all-functions", "clang.profraw").stdout
    # A static function's symbol follows its file's name.
    found = re.findall(r"(?m)^  (?:.*[:;])?(\S+):\n.*\n.*\n    Function count: (\d+)", listing)
    symbols = "\n".join(symbol for symbol, _ in found)
    names = ws.run("c++filt", "--no-verbose", input=symbols).stdout.splitlines()
    entries = Counter()
    for name, (_, count) in zip(names, found, strict=True):
        entries[name] += int(count)
    return +entries


def compare_entries(ws):
    """Asserts that the two counts agree; returns the entries by function name."""
    expected = front_end_entries(ws)
    counted = Counter()
    for function in ws.functions():
        counted[function["name"]] += function["entries"]
    assert {name: counted[name] for name in expected} == expected
    return expected
