"""Folders that are filled once, and again only when what they were made from changes."""

import fcntl
import hashlib
import json
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path


def digest(*parts: object) -> str:
    """A short hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:10]


def digest_files(paths: Iterable[Path]) -> str:
    return digest(*(hashlib.sha256(path.read_bytes()).hexdigest() for path in paths))


def filled(folder: Path, fill: Callable[[Path], object], key: str = "") -> Path:
    """Return `folder`, first emptying and filling it unless it is complete under this `key`.

    Callers may be concurrent, or have been interrupted.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    stamp = folder / ".complete"
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != key:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            stamp.write_text(key)
    return folder
