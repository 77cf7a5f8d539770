"""Check inferred calling contexts, sample by sample, against perf's unwinding of whole stacks."""

import re
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from processes import BenchError, call
from toolchain import Toolchain

Calls = tuple[str, ...]  # outermost first

PERIOD_NS = 1_000_003
COPIED_BYTES = 32_768
LONGEST_CYCLE = 32
UNIQUE = ("0", "1")  # the certainties "unwound" and "inferred"
OUTERMOST = re.compile(r"\b(_start|_*clone3?|start_thread)\b")
FRAME = re.compile(r"\s*([0-9a-f]+) (.*) \((.*)\)")


@dataclass(frozen=True)
class Score:
    """Shares of the samples that perf could unwind to their ends."""

    right: float
    right_and_unique: float


def record(program: Path, arguments: Sequence[str], data: Path) -> None:
    options = ["-q", "-N", "-B", "--no-bpf-event", "-m", "16M", "-o", str(data)]
    options += ["-e", "cpu-clock:u", "-c", str(PERIOD_NS), f"--call-graph=dwarf,{COPIED_BYTES}"]
    variables = {"COBRA_MONITOR": "0", "COBRA_PROFILE": str(data.parent / "profile")}
    call(["perf", "record", *options, program, *arguments], data.parent, variables)


def _ask(tool: Path, options: Sequence[str], words: Iterable[str]) -> str:
    with tempfile.NamedTemporaryFile("w") as listing:
        listing.write("\n".join(words))
        listing.flush()
        return call([tool, *options, f"@{listing.name}"]).stdout.decode()


def _first_aliases(toolchain: Toolchain, program: Path) -> dict[str, str]:
    """For each symbol, the first at its address. A class may share its base's destructor."""
    first: dict[str, str] = {}
    lines = call([toolchain.llvm / "llvm-nm", "--defined-only", program]).stdout.decode()
    symbols = [(line.split()[0], line.split()[2].split(".")[0]) for line in lines.splitlines()]
    return {name: first.setdefault(address, name) for address, name in symbols}


def _folded(calls: Iterable[str]) -> Calls:
    """Without the cycles of calls that repeat at once."""
    kept: list[str] = []
    for name in calls:
        kept.append(name)
        for length in range(1, min(LONGEST_CYCLE, len(kept) // 2) + 1):
            if kept[-length:] == kept[-2 * length:-length]:
                del kept[-length:]
                break
    return tuple(kept)


class Truth:
    """Each sample's calls within the program, inlined ones included, by perf and LLVM."""

    def __init__(self, toolchain: Toolchain, program: Path, data: Path) -> None:
        self._toolchain, self._data = toolchain, data
        stacks, self.sample_count = self._read_stacks(program.resolve())
        addresses = sorted({address for stack in stacks.values() for address in stack})
        options = ["--no-demangle", f"--obj={program}"]
        answers = _ask(toolchain.llvm / "llvm-symbolizer", options, addresses).split("\n\n")
        inlined = {
            address: [name.split(".")[0] for name in reversed(answer.splitlines()[::2])]
            for address, answer in zip(addresses, answers)
        }
        self._spelling = {name: name for names in inlined.values() for name in names}
        self._spelling |= _first_aliases(toolchain, program)
        for name in "", "??", "_start":
            self._spelling.pop(name, None)
        self.calls = {
            time: self._plain(name for address in stack for name in inlined[address])
            for time, stack in stacks.items()
        }

    def _read_stacks(self, program: Path) -> tuple[dict[str, list[str]], int]:
        """The addresses of whole stacks, by time; and the number of all samples."""
        options = ["--ns", "--no-inline", "--no-demangle", "--max-stack=1000", "-Ftime,ip,sym,dso"]
        text = call(["perf", "script", "-i", self._data, *options]).stdout.decode()
        samples = [lines.strip().splitlines() for lines in text.split("\n\n") if lines.strip()]
        stacks = {}
        for heading, *lines in samples:
            frames = [found for line in reversed(lines) if (found := FRAME.fullmatch(line))]
            if any(OUTERMOST.search(frame[2]) for frame in frames[:2]):
                time = str(int(heading.strip(" :").replace(".", "")))
                stacks[time] = [f"0x{frame[1]}" for frame in frames if frame[3] == str(program)]
        if not stacks:
            raise BenchError(f"perf unwound no stack of {program}")
        return stacks, len(samples)

    def _plain(self, calls: Iterable[str]) -> Calls:
        return _folded(self._spelling[name] for name in calls if name in self._spelling)

    def score(self, window: int | None = None) -> Score:
        """If samples hold this many bytes of their stacks; by default, as many as the monitor's."""
        replayer = self._toolchain.prefix / "test-suite/replay_contexts"
        if not replayer.exists():
            raise BenchError(f"{replayer}: no such file; build with -DCOBRA_BUILD_TESTS=ON")
        replayed = call([replayer, self._data, *([] if window is None else [str(window)])])
        right = []
        for line in replayed.stdout.decode().splitlines():
            time, certainty, *calls = line.split("\t")
            if self.calls.get(time) == self._plain(calls):
                right.append(certainty in UNIQUE)
        return Score(len(right) / len(self.calls), sum(right) / len(self.calls))
