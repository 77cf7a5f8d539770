#!/usr/bin/env python3
"""Join C++ sources into one unit, so that clang-tidy walks LLVM's headers once and not for each.

Usage: join_cxx.py BUILD FOLDER SOURCE... Writes FOLDER/joined.cpp and FOLDER/compile_flags.txt.
Each source gets its own copy of namespace cobra and of our C++ headers, so static names may repeat.
"""

import json
import re
import shlex
import sys
from pathlib import Path


def flags_of(build: Path) -> list[str]:
    """The macros, folders, standard and warnings of the build's C++ commands, merged."""
    flags: dict[str, None] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if entry["file"].endswith(".cpp"):
            words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
            flags |= {word: None for word in words if re.match("-([DIW]|isystem|std|fno-)", word)}
    return list(flags)


def include_guards(headers: list[Path]) -> list[str]:
    texts = [text for text in map(Path.read_text, headers) if "namespace cobra" in text]
    return [guard for text in texts for guard in re.findall(r"(?m)^#ifndef (\w+_H)$", text)]


def joined(sources: list[Path]) -> str:
    headers = sorted({header for source in sources for header in source.parent.glob("*.h")})
    # Others' headers come first, or they would be read under a source's `using namespace`.
    text = "".join(path.read_text() for path in headers + sources)
    text = re.sub(r"(?ms)^#if .*?^#endif", "", text)  # for other versions of LLVM
    lines = sorted(set(re.findall(r'(?m)^#include (?:"llvm/.*"|<.*>)', text)))
    forget = [f"#undef {name}" for name in ["cobra", *include_guards(headers)]]
    for index, source in enumerate(sources):
        lines += [f"#define cobra cobra{index}", f'#include "{source.resolve()}"', *forget]
    return "\n".join(lines) + "\n"


def main() -> None:
    build, folder, *sources = map(Path, sys.argv[1:])
    folder.mkdir(exist_ok=True)
    (folder / "compile_flags.txt").write_text("\n".join(flags_of(build)) + "\n")
    (folder / "joined.cpp").write_text(joined(sources))


if __name__ == "__main__":
    main()
