"""Make the next version of a workload, by editing a copy of its sources."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from cache import digest, digest_files, filled
from kit import Workload, with_headers
from processes import BenchError


@dataclass(frozen=True)
class Edit:
    """Puts `text` above the first line that holds `before`, looking from `within` onwards."""

    file: str
    within: str
    before: str
    text: str

    def apply(self, source: str) -> str:
        try:
            found = source.index(self.before, source.index(self.within))
        except ValueError as error:
            where = f"{self.before!r} after {self.within!r}"
            raise BenchError(f"{self.file}: no {where}; has the package changed?") from error
        line = source.rfind("\n", 0, found) + 1
        return f"{source[:line]}{self.text}\n{source[line:]}"


def edited(workload: Workload, edits: list[Edit], out: Path) -> Workload:
    """The workload, built from a copy of its sources under `out` that has these edits."""
    units = workload.units()
    files = with_headers(units)
    name = f"{workload.name}-edited"

    def copy_of(path: Path) -> Path:
        return out / name / path.parent.name / path.name

    def fill(folder: Path) -> None:
        for path in files:
            copy_of(path).parent.mkdir(exist_ok=True)
            shutil.copyfile(path, copy_of(path))
        for edit in edits:
            (path,) = folder.glob(f"*/{edit.file}")
            path.write_text(edit.apply(path.read_text()))

    filled(out / name, fill, digest(digest_files(files), repr(edits)))
    return replace(workload, name=name, sources=[str(copy_of(unit)) for unit in units])
