"""Copies of examples/builds, and what their programs must show."""

import shutil

from workspace import PREFIX, TEST_SUITE

ROOT = TEST_SUITE.parent
TYPICAL = "../src/typical.txt"
CHARACTERS = (ROOT / "examples/builds/src/typical.txt").stat().st_size
ANSWER = "29 words, 2 numbers\n"


def enter_example(ws, name, folder="my project", prefix=PREFIX):
    """Makes a copy of the example the workspace's folder, with `prefix` where tools will look."""
    shutil.copytree(ROOT / "examples/builds", ws.path / folder)
    ws.env |= {
        "PATH": f"{prefix / 'bin'}:{ws.env['PATH']}",
        "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig"),
    }
    ws.path = ws.path / folder / name


def use_own_ccache(ws, **settings):
    ws.env = {name: value for name, value in ws.env.items() if not name.startswith("CCACHE_")}
    # ccache would otherwise pass over files that are as new as a test's.
    ws.env["CCACHE_SLOPPINESS"] = "include_file_mtime,include_file_ctime"
    ws.env |= {"CCACHE_DIR": str(ws.path / "cache"), **settings}


def ccache_hits(ws):
    counts = dict(line.split() for line in ws.run("ccache", "--print-stats").stdout.splitlines())
    return int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"])


def build_of(ws, file):
    """How the program, library or object that holds tally_add() was compiled."""
    if "__cobra_" in ws.run("llvm-nm", file).stdout:
        return "instrumented"
    sections = ws.run("llvm-objdump", "--section-headers", file).stdout
    return "hot" if ".text.hot" in sections else "cold" if ".text.unlikely" in sections else "plain"


def train_twice(ws, program):
    """Makes the profiles hot.cobra and cold.cobra: in the second, tally_add() never runs."""
    for name, text in (("hot", TYPICAL), ("cold", "/dev/null")):
        ws.run(program, text, env={"COBRA_PROFILE": name, "COBRA_MONITOR": "0"})
        ws.run("cobra-opt", "merge", "-o", f"{name}.cobra", name)
