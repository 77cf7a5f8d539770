"""Any code keeps its behaviour and its counts."""

import platform
import re
import signal
from collections import Counter, defaultdict

import pytest
import random_graphs
from plugin_checks import (
    CODE,
    GENERATE,
    Feedback,
    compile_with,
    lines_with,
    needs_quiet_tsan,
    paths_of,
    run_three_builds,
    train,
)

at_both_levels = pytest.mark.parametrize("level", ["-O0", "-O2"])
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def check_tally(ws, source, output):
    """Compares the profile with what the program counted for itself, through tally.h."""
    functions = ws.functions()
    entries = {name: int(n) for name, n in re.findall(r"^entries (\S+) (\d+)$", output, re.M)}
    runs = {int(line): int(n) for line, n in re.findall(r"^line (\d+) (\d+)$", output, re.M)}
    assert entries and runs
    counted_entries, counted_runs = Counter(), Counter()
    for function in functions:
        counted_entries[re.sub(r"\([^()]*\)$", "", function["name"])] += function["entries"]
        for lines, count in paths_of(function).items():
            for line in lines if function["file"].endswith(source.name) else ():
                counted_runs[line] += count
    assert {name: counted_entries[name] for name in entries} == entries
    marked = lines_with(source, "MARK()")
    assert {line: counted_runs[line] for line in marked if counted_runs[line]} == runs


def check_program(ws, source, *flags):
    check_tally(ws, source, run_three_builds(ws, source, f"-I{CODE}", *flags))


def case(name, *flags, marks=()):
    return pytest.param(name, flags, id=" ".join([name, *flags]), marks=marks)


GC_SECTIONS = ("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections")


@at_both_levels
@pytest.mark.parametrize(
    "name, flags",
    [
        case("exceptions.cc"),
        case("longjmp.c", marks=x86_only),
        case("computed_goto.c"),
        case("asm_goto.c", marks=x86_only),
        case("irreducible.c"),
        case("musttail.c"),
        case("tail_calls.c"),
        case("coroutines.cc"),
        case("coroutines.cc", "-flto=thin", "-fuse-ld=lld"),
        case("ifunc.c", marks=x86_only),
        case("ifunc.c", "-static", marks=x86_only),
        case("naked.c", marks=x86_only),
        case("vfork.c"),
        # Debian installs one libomp, and every clang finds it under this name.
        case("openmp.c", "-fopenmp=libiomp5"),
        case("own_malloc.c", "-fno-builtin"),
        case("gc_sections.c", *GC_SECTIONS, "-fuse-ld=bfd"),
        case("gc_sections.c", *GC_SECTIONS, "-fuse-ld=lld"),
    ],
)
def test_behaviour_and_counts_are_kept(ws, name, flags, level):
    check_program(ws, CODE / name, level, *flags)


@x86_only
def test_a_function_that_a_resolver_calls_is_counted_when_others_call_it(ws):
    train(ws, "-O2", "-static", CODE / "ifunc.c")
    assert ws.entries("choice") == 10


@pytest.mark.parametrize("link", ["-pie", "-static"])
def test_a_resolver_may_call_into_another_file(ws, link):
    ws.write("choice.c", "volatile int wanted = 1; int choice(void) { return wanted; }")
    ws.write(
        "main.c",
        """
        int choice(void);
        static int right(void) { return 0; }
        static int wrong(void) { return 1; }
        __attribute__((used)) static int (*resolve(void))(void) { return choice() ? right : wrong; }
        int chosen(void) __attribute__((ifunc("resolve")));
        int main(void) { return chosen() + choice() - 1; }
        """,
    )
    train(ws, "-O2", link, "main.c", "choice.c")
    assert ws.entries("right") == ws.entries("main") == 1


@at_both_levels
@pytest.mark.parametrize(
    "sanitizer, finding",
    [
        ("address", "heap-buffer-overflow"),
        pytest.param("thread", "data race", marks=needs_quiet_tsan),
        ("undefined", "overflow"),
    ],
)
def test_sanitizers_find_the_programs_bugs_and_no_others(ws, sanitizer, finding, level):
    ws.env[f"{sanitizer[0].upper()}SAN_OPTIONS"] = "symbolize=0"
    check_program(ws, CODE / "sanitized.c", level, f"-fsanitize={sanitizer}",
                  "-fno-sanitize-recover=all")
    done = ws.run("./trainee", "bug", status=None)
    assert done.returncode != 0 and finding in done.stderr


def write_function(ws, body, calls):
    """A program that calls a function with these lines for each `i` in range(calls)."""
    start = ['#include "tally.h"', "NOINLINE void large(unsigned long i) {", "ENTER();"]
    end = ["}", f"int main(void) {{ for (long i = 0; i < opaque({calls}); i++) large(i); }}"]
    return ws.write("large.c", "\n".join(start + body + end))


@at_both_levels
def test_a_switch_of_thousands_of_cases(ws, level):
    # Every fifth has code of its own, and some of those fall through.
    cases = [
        f"case {n * 3}:" + " MARK();" * (n % 5 == 0) + " break;" * (n % 15 in (0, 5))
        for n in range(3000)
    ]
    body = ["switch (i * i % 9001) {", *cases, "default: MARK();", "}", "if (i & 1)", "MARK();"]
    check_program(ws, write_function(ws, body, 20000), level)


@at_both_levels
def test_a_function_with_more_paths_than_a_register_can_number(ws, level):
    body = ["i *= 0x9e3779b97f4a7c15;"]
    for branch in range(70):
        body += [f"if ((i >> {branch % 50}) % {branch % 3 + 2})", "MARK();"]
    check_program(ws, write_function(ws, body, 3000), level)


@at_both_levels
@pytest.mark.parametrize(
    "leaf, death",
    [
        ("load", signal.SIGSEGV),
        ("store", signal.SIGSEGV),
        pytest.param("divide", signal.SIGFPE, marks=x86_only),
    ],
)
def test_a_crash_in_a_leaf_keeps_its_entry(ws, leaf, death, level):
    compile_with(ws, GENERATE, level, CODE / "leaf_crash.c")
    ws.run("./a.out", leaf, status=-death)
    assert ws.entries(leaf) == 11


LOOPS = CODE / "counted_loops.c"
TRIPS = [0, 1, 2, 3, 7, 64, 255, 256, 1001]


def loop_counts(ws, level):
    """The sorted path counts of each function but main."""
    ws.env["COBRA_PROFILE"] = f"profile{level}"
    output = train(ws, level, LOOPS, arguments=TRIPS)
    functions = [f for f in ws.functions(f"profile{level}") if f["name"] != "main"]
    return output, {f["name"]: (f["entries"], [p["count"] for p in f["paths"]]) for f in functions}


@pytest.mark.parametrize("level", ["-O1", "-O2", "-O3", "-Os"])
def test_counted_loops_give_the_counts_of_an_unoptimised_build(ws, level):
    output, counts = loop_counts(ws, level)
    assert (output, counts) == loop_counts(ws, "-O0")
    entered = sum(trips > 0 for trips in TRIPS)
    # Later iterations, first iterations, exits from the loop, and calls that skip it.
    assert counts["sum"] == (len(TRIPS), [sum(TRIPS) - entered, entered, entered, 1])


def test_counted_loops_stay_vectorised(ws):
    remarks = compile_with(ws, GENERATE, "-O2", "-Rpass=loop-vectorize", "-c", LOOPS).stderr
    vectorised = {int(line) for line in re.findall(r":(\d+):\d+: remark: vectorized", remarks)}
    assert vectorised >= set(lines_with(LOOPS, "/* vectorised */"))


def test_a_loop_that_only_stores_stays_vectorised(ws):
    ws.write("triple.c", "void triple(int *v, int n) { for (int i = 0; i < n; i++) v[i] *= 3; }")
    done = compile_with(ws, GENERATE, "-O2", "-Rpass=loop-vectorize", "-c", "triple.c")
    assert "vectorized loop" in done.stderr


def test_a_select_in_a_vectorised_loop_is_counted_exactly(ws):
    run_three_builds(ws, "-O2", LOOPS, arguments=TRIPS)
    above = sum(i % 10 > 6 for trips in TRIPS for i in range(trips))
    feedback = Feedback(ws, LOOPS, "-fno-vectorize")
    assert feedback.select_weights("with_select") == [[above, sum(TRIPS) - above]]


def without_repeats(lines):
    return tuple(line for n, line in enumerate(lines) if n == 0 or line != lines[n - 1])


def split_walks(walks, joined):
    """Counts the pieces that are left when walks are cut at each step that is not in `joined`."""
    pieces = Counter()
    for walk in walks:
        cuts = [n for n in range(1, len(walk)) if (walk[n - 1], walk[n]) not in joined]
        pieces.update(tuple(walk[a:b]) for a, b in zip([0] + cuts, cuts + [len(walk)]))
    return pieces


@x86_only
@at_both_levels
@pytest.mark.parametrize("seed", range(4))
def test_paths_are_those_that_a_random_program_walked(ws, seed, level):
    source = ws.write("graphs.c", random_graphs.program(seed))
    walks = defaultdict(list)
    for name, *lines in map(str.split, run_three_builds(ws, level, "-w", source).splitlines()):
        walks[name].append([int(line) for line in lines])
    assert len(walks) == random_graphs.FUNCTIONS
    functions = {function["name"]: function for function in ws.functions()}
    blocks = set(lines_with(source, "VISIT("))
    for name, walked in walks.items():
        paths = Counter()
        for lines, count in paths_of(functions[name]).items():
            paths[without_repeats([line for line in lines if line in blocks])] += count
        del paths[()]
        # Where a loop is cut is the plugin's choice. Nothing else may be cut.
        whole = walked if name.startswith("acyclic") else paths
        joined = {step for lines in whole for step in zip(lines, lines[1:])}
        assert paths == split_walks(walked, joined), name
        assert functions[name]["entries"] == len(walked)


def test_a_counted_loop_that_hides_a_cycle_counts_as_it_goes(ws):
    text = """
        int sum, table[64];
        static int leaf(int x) { return x * 3 + 1; }
        __attribute__((noinline)) void outer(int n) {
            for (int i = 0; i < n; i++) {
                int k = 0;
                if (table[i & 63]) goto second;
            first:
                sum = leaf(sum & 255);
                if (++k >= table[1] + 5) continue;
            second:
                sum ^= k >> table[2];
                goto first;
            }
        }
        int main(int argc, char **argv) { table[5] = argc; outer(1000 * argc); }
    """
    train(ws, "-O2", "-fcobra-include=leaf", ws.write("cycle.c", text))
    assert ws.entries("leaf") == 5000


def test_a_target_with_no_runtime_is_refused_by_name(ws):
    source = ws.write("a.c", "int one(void) { return 1; }")
    done = compile_with(ws, GENERATE, "--target=i386-linux-gnu", "-c", source, status=1)
    assert "cannot instrument for i386" in done.stderr
