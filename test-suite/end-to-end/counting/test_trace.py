"""-fcobra-paths=trace, and the questions of cobra-opt trace."""

import re
import signal
from collections import Counter

import pytest
from kind_programs import LIVES, build, run, traced_paths
from workspace import Workspace

KILLED = -signal.SIGKILL


@pytest.fixture(scope="module")
def lives(tmp_path_factory):
    ws = Workspace(tmp_path_factory.mktemp("trace"))
    build(ws, "trace", LIVES)
    build(ws, "trace:ring", "-fcobra-path-memory=64K", LIVES, output="ring")
    return ws


def ask(ws, *words, **options):
    return ws.run("cobra-opt", "trace", *words, **options).stdout


def number(text):
    return int(text.replace(",", ""))


def events_by_thread(ws, profile):
    return [number(n) for n in re.findall(r"^(?: +\d+){4} +([\d,]+) ", ask(ws, profile), re.M)]


def counted_paths(ws, profile):
    return sum(path["count"] for function in ws.functions(profile) for path in function["paths"])


def stacks(text):
    """The functions of each backtrace, innermost first."""
    parts = re.split(r"^  #0 ", text, flags=re.M)[1:]
    return [re.findall(r"^(?:  #\d+)? +(\S+)  lives.c", part, re.M) for part in parts]


@pytest.mark.parametrize("scenario, threads", [("threads 6", 7), ("fork", 2), ("wild 9000", 1)])
def test_the_traces_hold_every_path_that_was_counted(lives, scenario, threads):
    run(lives, scenario, *scenario.split())
    events = events_by_thread(lives, scenario)
    assert len(events) == threads and sum(events) == counted_paths(lives, scenario)


def test_signal_handlers_are_traced(lives):
    taken = int(run(lives, "signals", "signals", 3).stdout)
    assert lives.entries("on_signal", "signals") == taken
    # A handler that finds the buffer full may cost the event that it interrupted.
    assert abs(events_by_thread(lives, "signals")[0] - counted_paths(lives, "signals")) <= taken


def test_equal_threads_share_their_nodes(lives):
    def nodes(count):
        run(lives, f"shared{count}", "threads", count)
        return number(re.search(r"compress to ([\d,]+) nodes", ask(lives, f"shared{count}"))[1])

    assert nodes(20) < nodes(2) + 20


def test_the_last_paths_before_a_kill_and_the_calls_that_were_open(lives):
    run(lives, "killed", "kill", 50000, status=KILLED)
    assert events_by_thread(lives, "killed") == [counted_paths(lives, "killed")]
    text = ask(lives, "--last", 6, "killed")
    last = re.findall(r"^ +[\d,]+ +(\w+)  lives.c", text, re.M)
    assert last == ["left", "pattern", "left", "pattern", "right", "pattern"]
    assert stacks(text) == [["die", "pattern", "main"]]


def test_a_longjmp_unwinds_the_stack(lives):
    run(lives, "jumped", "jump", status=KILLED)
    assert stacks(ask(lives, "--backtrace", "end", "jumped")) in ([["main"]], [["die", "main"]])


def test_the_backtrace_at_an_event(lives):
    run(lives, "turns", "turn", -1)
    events = traced_paths(lives, "turns")
    event = 1 + [index for index, each in enumerate(events) if each[1] == "right"][700]
    text = ask(lives, "--backtrace", f"{event:,}", "turns")
    assert stacks(text) == [["right", "pattern", "main"]]
    assert stacks(ask(lives, "--backtrace", event + 1, "turns")) == [["pattern", "main"]]
    done = lives.run("cobra-opt", "trace", "--backtrace", len(events) + 1, "turns", status=1)
    assert f"its last is {len(events)}" in done.stderr


def test_the_hottest_interprocedural_paths(lives):
    run(lives, "hot", "turn", -1)
    run(lives, "hot", "turn", -1)
    found = re.findall(r"([\d,]+) runs.*\n  (\w+) .*\n    (\w+) ", ask(lives, "--hot", 2, "hot"))
    assert found == [("3,998", "pattern", "left"), ("2,000", "pattern", "right")]


def test_the_first_point_at_which_two_runs_differ(lives):
    for profile, turn in [("early", 1500), ("late", 2500), ("again", 1500)]:
        run(lives, profile, "turn", turn)
    pairs = zip(traced_paths(lives, "early"), traced_paths(lives, "late"))
    common = next(index for index, (a, b) in enumerate(pairs) if a != b)
    text = ask(lives, "--diff", "early", "late", status=1)
    assert f"differ after {common:,} equal events" in text and common >= 3000
    assert stacks(text) == [["right", "pattern", "main"], ["left", "pattern", "main"]]
    assert "the same paths" in ask(lives, "--diff", "early", "again")
    run(lives, "early", "turn", 2500)
    assert f"after {common:,} equal" in ask(lives, "--diff", "early", status=1)


def test_a_ring_keeps_the_newest_part_in_fixed_memory_and_survives_sigkill(lives):
    run(lives, "whole", "kill", 300000, status=KILLED)
    run(lives, "newest", "kill", 300000, program="./ring", status=KILLED)
    (file,) = (lives.path / "newest").glob("*.trace")
    assert file.stat().st_size == 2 * 65536 and "the newest part" in ask(lives, "newest")
    assert 100000 < events_by_thread(lives, "newest")[0] < counted_paths(lives, "newest") / 2

    def tail(profile):
        text = ask(lives, "--last", 40000, profile)
        return re.findall(r"^ +[\d,]+ +(\w+  lives.c.*)", text, re.M)

    assert tail("newest") == tail("whole")
    assert stacks(ask(lives, "--backtrace", "end", "newest")) == [["die", "pattern"]]


def test_a_cut_trace_is_read_up_to_the_cut(lives):
    run(lives, "cut", "wild", 600)
    whole = [event[1:] for event in traced_paths(lives, "cut")]
    (file,) = (lives.path / "cut").glob("*.trace")
    lengths = []
    for size in (65536 + 9000, 65536 + 3000, 65536, 5000, 100):
        file.write_bytes(file.read_bytes()[:size])
        assert "is cut short" in lives.run("cobra-opt", "trace", "cut").stderr
        kept = [event[1:] for event in traced_paths(lives, "cut")]
        assert kept == whole[: len(kept)]
        lengths.append(len(kept))
    assert len(whole) > lengths[0] > lengths[1] > lengths[2] == 0


def test_a_trace_that_cannot_grow_is_cut_and_the_counts_go_on(lives):
    done = run(lives, "limited", "-c", "ulimit -f 800; exec ./program kill 1000000", program="sh",
               status=KILLED)
    assert "trace is cut short" in done.stderr and "cut short" in ask(lives, "limited")
    assert sum(lives.path_counts("wild", "limited")) == 1000001


def test_sizes_are_given_beside_zstd_and_pap(lives):
    run(lives, "sized", "wild", 5000)
    found = re.findall(r"^ *([\d,]+) bytes", ask(lives, "--sizes", "sized"), re.M)
    trace, raw, packed, pap = map(number, found)
    # Each turn of wild() has four random bits.
    assert 5000 * 40 / 2 < pap < raw and 5000 * 40 / 2 < trace < packed < raw


def test_one_trace_follows_a_thread_through_shared_libraries(ws):
    ws.write("library.c", "int apply(int (*f)(int), int n) { return f(n) + f(n + 1); }\n")
    ws.write("main.c", """
        int apply(int (*)(int), int);
        static int twice(int n) { return 2 * n; }
        int main(void) { return apply(twice, 1) != 6; }
    """)
    build(ws, "trace", "-shared", "-fPIC", "library.c", output="library.so")
    build(ws, "trace", "main.c", "./library.so")
    run(ws, "profile")
    found = Counter(event[:2] for event in traced_paths(ws, "profile"))
    assert found == {(2, "twice"): 2, (1, "apply"): 1, (0, "main"): 1}


def test_a_folder_without_traces_and_wrong_usage(ws):
    build(ws, "acyclic", LIVES)
    run(ws, "counts", "turn")
    assert "-fcobra-paths=trace" in ws.run("cobra-opt", "trace", "counts", status=1).stderr
    for words in (["--last", 0], ["--hot", 1, "--sizes"], ["--diff", "--run", 1]):
        ws.run("cobra-opt", "trace", *words, "counts", status=2)
