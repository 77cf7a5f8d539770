#!/usr/bin/env python3
"""Check the folders of the source tree, whose files standard input lists.

An include must not point up the layers, folders must not include each other in a circle, and no
folder may grow too large. Run it at the top of the tree.
"""

import graphlib
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

# From the bottom. A folder may include itself and the rows before its own. One that is not named
# belongs with the nearest folder around it.
LAYERS = [
    ["support"],
    ["path-numbering", "phases"],
    ["profile"],
    ["analysis"],
    ["perf"],
    ["binary"],
    ["runtime"],
    ["monitor"],
    ["llvm-pass/ir"],
    ["llvm-pass/shape"],
    ["llvm-pass/feedback"],
    ["llvm-pass/instrument"],
    ["llvm-pass/transforms"],
    ["llvm-pass/relink"],
    ["llvm-pass", "cobra-opt"],
    ["bench", "cmake", "examples", "packaging", "test-suite"],
]
# The runtime is linked into users' programs, so it may take only these from the other layers.
FOR_RUNTIME = ["profile/format/*_layout.h", "path-numbering/trace_coder.h", "support/clock.h"]
MOST_FILES = 40

ROWS = {Path(folder): row for row, folders in enumerate(LAYERS) for folder in folders}
Include = tuple[Path, Path]


def includes_of(files: list[Path]) -> Iterator[Include]:
    known = set(files)
    for file in files:
        if file.suffix in (".c", ".cpp", ".h", ".inc", ".def"):
            text = file.read_text(errors="replace")
            for name in re.findall(r'(?m)^\s*#\s*include\s*["<](.+?)[">]', text):
                places = Path(os.path.normpath(file.parent / name)), Path(name)
                yield from [(file, header) for header in places if header in known][:1]


def layer_of(file: Path) -> Path | None:
    return next((folder for folder in file.parents if folder in ROWS), None)


def upward_includes(includes: list[Include]) -> Iterator[str]:
    for file, header in includes:
        user, used = layer_of(file), layer_of(header)
        if not user or not used:
            yield f"{header if user else file}: its folder is in no layer; add it to LAYERS"
        elif user == used:
            continue
        elif ROWS[used] >= ROWS[user]:
            yield f"{file}: includes {header}, but {used}/ is not a layer below {user}/"
        elif user == Path("runtime") and not any(fnmatch(str(header), p) for p in FOR_RUNTIME):
            yield f"{file}: includes {header}, but may take only {', '.join(FOR_RUNTIME)}"


def circles(includes: list[Include]) -> Iterator[str]:
    uses: dict[Path, dict[Path, Include]] = defaultdict(dict)
    for file, header in includes:
        if file.parent != header.parent:
            uses[file.parent][header.parent] = file, header
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        folders = error.args[1]
        steps = [uses[user][used] for used, user in zip(folders, folders[1:])]
        yield "folders include each other: " + "; ".join(f"{a} includes {b}" for a, b in steps)


def crowded_folders(files: list[Path]) -> Iterator[str]:
    for folder, count in Counter(file.parent for file in files).items():
        if count > MOST_FILES:
            yield f"{folder}/: {count} files are more than {MOST_FILES}; give it subfolders by job"


def main() -> int:
    files = [Path(line) for line in sys.stdin.read().splitlines()]
    includes = list(includes_of(files))
    faults = [*upward_includes(includes), *circles(includes), *crowded_folders(files)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
