"""Build and train workloads, keeping whatever is still current."""

import random
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

from cache import digest, digest_files, filled
from kit import BENCH, Workload, with_headers
from processes import CORES, Argv, Finished, call, in_parallel
from recipes import Recipe
from toolchain import Toolchain, profile_variables


@dataclass(frozen=True)
class Build:
    """A workload's objects, and how to link them."""

    workload: Workload
    title: str
    folder: Path
    linker: list[str]

    def compile_s(self) -> float:
        """The CPU time that compiling the objects took."""
        return float((self.folder / "seconds").read_text())

    def messages(self) -> str:
        return (self.folder / "messages").read_text()

    def link(self, folder: Path, layout: int = 0) -> Path:
        """Link a program in `folder`, with the objects in the order that `layout` seeds."""
        objects = sorted(self.folder.glob("*.o"))
        random.Random(layout).shuffle(objects)
        folder.mkdir(exist_ok=True)
        program = folder / "program"
        call([*self.linker, *objects, *self.workload.libs, "-o", program])
        return program


@dataclass(frozen=True)
class Profile:
    """What one training run left."""

    live: Path  # the folder that the program wrote
    merged: Path


class Builder:
    """Builds under `out`. Any thread may call it; it runs one compiler a core."""

    def __init__(self, toolchain: Toolchain, trainer_toolchain: Toolchain, out: Path) -> None:
        self._toolchain = toolchain
        self._trainer_toolchain = trainer_toolchain
        self.out = out.resolve()
        self._cores = threading.Semaphore(CORES)

    def build(self, workload: Workload, recipe: Recipe) -> Build:
        return self._build(self._toolchain, workload, recipe)

    def profile(self, workload: Workload, recipe: Recipe) -> Profile:
        """The profile of the `train` run of an instrumented build."""
        build = self._build(self._trainer_toolchain, workload, recipe)
        arguments = workload.expand(workload.train)
        merger = self._trainer_toolchain.merger(recipe.cobra)
        folder = build.folder / f"train-{workload.name}"
        profile = Profile(folder / "live", folder / "merged")

        def fill(folder: Path) -> None:
            call([build.link(folder), *arguments], folder, profile_variables(profile.live))
            call([merger, "merge", "-o", profile.merged, profile.live])

        filled(folder, fill, digest(arguments, digest_files([merger])))
        return profile

    def _build(self, toolchain: Toolchain, workload: Workload, recipe: Recipe) -> Build:
        units = workload.units()
        inputs, flags = with_headers(units), list(recipe.flags)
        if recipe.trainer:
            profile = self.profile(recipe.trained_on or workload, recipe.trainer).merged
            flags = [flag.replace("{profile}", str(profile)) for flag in flags]
            inputs.append(profile)
        cflags = workload.expand(workload.cflags) + flags
        cobra_digest = toolchain.cobra_digest if recipe.cobra else ""
        key = digest(toolchain.clang_version, cobra_digest, digest_files(inputs))

        def fill(folder: Path) -> None:
            print(f"building {workload.name} {' '.join(recipe.flags)}\n", end="", file=sys.stderr)
            self._compile(toolchain, units, recipe.cobra, cflags, folder)

        driver = toolchain.compiler(recipe.cobra, any(map(_is_cxx, units)))
        # Copies of this folder can share `out`: its path is in no name, and its files are in `key`.
        words = [str(word).replace(str(BENCH), "") for word in [driver, *units, *cflags]]
        folder = filled(self.out / (workload.package or workload.name) / digest(words), fill, key)
        return Build(workload, " ".join(recipe.flags), folder, [str(driver), *flags])

    def _compile(
        self, toolchain: Toolchain, units: list[Path], cobra: bool, cflags: list[str], folder: Path
    ) -> None:
        def compile_unit(index: int) -> Finished:
            unit = units[index]
            compiler = toolchain.compiler(cobra, _is_cxx(unit))
            # Clang's profiles name a static function by the path on the command line. A bare file
            # name lets them apply to a copy of the sources.
            output = folder / f"{index:03}-{unit.stem}.o"
            argv: Argv = [compiler, *cflags, "-c", unit.name, "-o", output]
            with self._cores:
                return call(argv, unit.parent)

        done = in_parallel(compile_unit, range(len(units)), CORES)
        (folder / "seconds").write_text(str(sum(step.cpu_s for step in done)))
        (folder / "messages").write_text("".join(step.stderr for step in done))


def _is_cxx(unit: Path) -> bool:
    return unit.suffix != ".c"
