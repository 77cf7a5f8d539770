"""k:N, cyclic, preferential and selected, from the compiler to the report."""

import json
import random
import signal
from collections import Counter, defaultdict
from itertools import chain, groupby

import pytest
import random_graphs
from kind_programs import CORRELATED, LIVES, build, run, sequences_of, traced_paths, turns_of
from plugin_checks import Feedback, compile_with, lines_with, paths_of
from workspace import CASES, Workspace


def counts_of(ws, profile):
    return {f["name"]: (f["entries"], paths_of(f)) for f in ws.functions(profile)}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """correlated.c under each kind that counts everything. Preferential is trained on less."""
    ws = Workspace(tmp_path_factory.mktemp("kinds"))
    source = ws.write("correlated.c", CORRELATED.read_text().replace("4000000", "40000"))
    for kind in ["acyclic", "k:3", "cyclic", "preferential:together", "trace"]:
        build(ws, kind, source, f"-I{CASES}")
        if kind == "acyclic":
            run(ws, "together", "together")
        run(ws, kind.split(":")[0], "apart", 3)
    return ws


@pytest.mark.parametrize("kind", ["k", "cyclic", "preferential", "trace"])
def test_every_kind_has_the_acyclic_counts_and_feeds_the_optimiser(shared, kind):
    assert counts_of(shared, kind) == counts_of(shared, "acyclic")
    assert shared.path_counts("route", kind) == [30000] * 4
    rebuilt = Feedback(shared, "correlated.c", f"-I{CASES}", use=f"-fcobra-use={kind}")
    assert rebuilt.entries("route") == 120000


def test_runs_of_three_show_the_pattern(shared):
    turns = turns_of(shared.function("cycle", "k"), CORRELATED)
    assert (turns["LLR"], turns["LRL"], turns["RLL"], turns["LLL"]) == (3000, 2997, 2997, 0)
    assert max(map(len, turns)) == 3 and turns["LL"] == 3000 and turns["L"] == 6000
    assert "Sequences of 3 consecutive" in shared.run("cobra-opt", "report", "k").stdout


def test_cyclic_shows_a_whole_call_as_one_sequence(shared):
    function = shared.function("cycle", "cyclic")
    assert turns_of(function, CORRELATED) == {"LLR" * 1000 + ".": 3} and not function["dropped"]
    assert "x999" in shared.run("cobra-opt", "report", "--function", "cycle", "cyclic").stdout


def test_preferential_lists_the_paths_that_training_never_saw(shared):
    trained = paths_of(shared.function("route", "together"))
    function = shared.function("route", "preferential")
    new = {tuple(path["lines"]): path["count"] for path in function["new_paths"]}
    assert new == {lines: 30000 for lines in paths_of(function) if lines not in trained}
    assert len(new) == 2 and shared.function("cycle", "preferential")["new_paths"] == []
    assert "Never seen in training" in shared.run("cobra-opt", "report", "preferential").stdout


def test_sequences_survive_a_merge_and_add_up(shared):
    shared.run("cobra-opt", "merge", "-o", "twice", "k", "k")
    once = sequences_of(shared.function("cycle", "k"))
    assert sequences_of(shared.function("cycle", "twice")) == once + once


def test_different_kinds_merge_their_acyclic_counts_and_say_what_is_left_out(shared):
    done = shared.run("cobra-opt", "merge", "-o", "all", "k", "cyclic", "preferential", "trace")
    for phrase in ("-fcobra-paths=k:3", "-fcobra-paths=cyclic", "Traces are left out"):
        assert phrase in done.stderr
    assert shared.path_counts("route", "all") == [120000] * 4
    assert "sequences" not in shared.function("cycle", "all")


def test_report_writes_a_selection_that_counts_those_paths_alone(shared):
    words = ["--selection", "--top", 3, "--function", "route", "acyclic"]
    text = shared.run("cobra-opt", "report", *words).stdout
    (shared.path / "three").write_bytes(("\ufeff" + text.replace("\n", " \r\n")).encode())
    build(shared, "selected:three", "correlated.c", f"-I{CASES}", "-MD", "-MF", "deps")
    assert "three" in (shared.path / "deps").read_text()
    run(shared, "selected", "apart", 3)
    (function,) = shared.functions("selected")
    assert list(paths_of(function).values()) == [30000] * 3
    done = shared.run("cobra-opt", "merge", "-o", "mixed", "selected", "acyclic")
    assert "Left out: the counts" in done.stderr
    assert counts_of(shared, "mixed") == counts_of(shared, "acyclic")
    words = ["-O2", "-fcobra-use=selected", f"-I{CASES}", "-c", "correlated.c"]
    assert "only selected paths" in compile_with(shared, *words, status=1).stderr


@pytest.mark.parametrize(
    "line, phrases",
    [
        ("rout correlated.c: 18 19", ["chosen:2: ", "no function rout", "the nearest is route"]),
        ("route correlated.c: 18 20 22", ["chosen:2: route", "no such path", "nearest is '18 20"]),
        ("route correlated.c: @0 | @1", ["chosen:2: route", "does not start where path 1 ends"]),
        ("argument correlated.c: 1", ["chosen:2: ", "inlined"]),
        ("route correlated.c: 18 x", ["chosen:2: ", "'x' is neither"]),
        ("route 18 19", ["chosen:2: ", "FUNCTION FILE: LINE"]),
        ("", ["chosen: it chooses no path"]),
    ],
)
def test_a_bad_selection_names_its_line(ws, line, phrases):
    ws.write("chosen", f"# a comment\n{line}\n")
    message = build(ws, "selected:chosen", "-c", CORRELATED, status=1).stderr
    assert all(phrase in message for phrase in phrases), message


@pytest.mark.parametrize("kind", ["loops", "k", "k:0", "k:17", "k:3x", "selected:", "cyclic:2", ""])
def test_a_bad_kind_lists_the_valid_ones(ws, kind):
    message = build(ws, kind, CORRELATED, status=2).stderr
    assert "acyclic, k:N with N from 1 to 16, cyclic, preferential:PROFILE" in message


@pytest.mark.parametrize(
    "kind, flag, status, phrase",
    [
        ("k:2", "-fcobra-path-memory=3M", 2, "a power of two"),
        ("trace", "-fcobra-path-memory=4M", 1, "needs -fcobra-paths=k:N"),
        ("cyclic", "-fcobra-sampled", 1, "cannot go together"),
        ("preferential:missing", "-g", 1, "missing: No such file"),
    ],
)
def test_flags_that_do_not_fit_are_refused(ws, kind, flag, status, phrase):
    assert phrase in build(ws, kind, flag, "-c", CORRELATED, status=status).stderr


def squeezed(lines):
    return [line for line, _ in groupby(lines)]


def traced_calls(ws, source, level):
    """Each call's paths, by function. They are checked against walks that the program prints."""
    build(ws, "trace", source, level=level)
    walks = [line.split() for line in run(ws, "trace").stdout.splitlines()]
    events = [event[1:] for event in traced_paths(ws, "trace") if event[1] != "main"]
    visits = set(lines_with(source, "VISIT("))
    calls = defaultdict(list)
    for (name, group), walk in zip(groupby(events, lambda event: event[0]), walks, strict=True):
        paths = tuple(tuple(map(int, lines)) for _, lines in group)
        walked = [line for line in chain(*paths) if line in visits]
        assert [name, *map(str, squeezed(walked))] == [walk[0], *squeezed(walk[1:])]
        calls[name].append(paths)
    return calls


def runs_in(calls, longest):
    return Counter(
        call[start:end]
        for call in calls
        for start in range(len(call))
        for end in range(start + 1, min(start + longest, len(call)) + 1)
    )


@pytest.mark.parametrize("level, seed, length", [("-O0", 1, 16), ("-O2", 2, 3)])
def test_each_kind_agrees_with_the_walks_through_random_graphs(ws, level, seed, length):
    source = ws.write("graphs.c", random_graphs.program(seed))
    calls = traced_calls(ws, source, level)
    assert max(len(call) for each in calls.values() for call in each) > 20

    def functions(kind, profile, *flags):
        build(ws, kind, source, *flags, level=level)
        run(ws, profile)
        return [f for f in ws.functions(profile) if f["name"] != "main"]

    for function in functions(f"k:{length}", "runs"):
        assert sequences_of(function) == runs_in(calls[function["name"]], length)
    for function in functions("cyclic", "cyclic"):
        assert sequences_of(function) == Counter(calls[function["name"]])

    ws.write("graphs.c", source.read_text().replace(f"i < {random_graphs.CALLS}", "i < 2"))
    functions("acyclic", "short")
    ws.write("graphs.c", random_graphs.program(seed))
    assert any(f["new_paths"] for f in functions("preferential:short", "preferential"))
    assert counts_of(ws, "preferential") == counts_of(ws, "trace")

    rng = random.Random(seed)
    chosen = {name: rng.choice(sorted(runs_in(each, 1))) for name, each in calls.items()}
    lines = [f"{name} graphs.c: {' '.join(map(str, path))}" for name, (path,) in chosen.items()]
    ws.write("chosen", "\n".join(lines))
    assert {f["name"]: paths_of(f) for f in functions("selected:chosen", "selected")} == {
        name: {paths[0]: runs_in(calls[name], 1)[paths]} for name, paths in chosen.items()
    }


@pytest.fixture(scope="module")
def lives(tmp_path_factory):
    ws = Workspace(tmp_path_factory.mktemp("lives"))
    build(ws, "acyclic", LIVES, output="acyclic")
    run(ws, "training", "turn", 7, program="./acyclic")
    build(ws, "preferential:training", LIVES, output="preferential")
    for kind in ("k:3", "cyclic"):
        build(ws, kind, "-fcobra-path-memory=64K", LIVES, output=kind.split(":")[0])
    return ws


def live(ws, program, *arguments, status=0):
    profile = "-".join([program, *map(str, arguments)])
    run(ws, profile, *arguments, program=f"./{program}", status=status)
    return profile


def turns(ws, profile):
    return turns_of(ws.function("pattern", profile), LIVES)


def test_a_chosen_sequence_is_counted_where_it_overlaps_itself(lives):
    runs = sequences_of(lives.function("pattern", live(lives, "k", "turn", -1)))
    first, second, third = next(
        paths for paths, count in runs.items()
        if count == 999 and len(paths) == 3 and paths[0] != paths[1] == paths[2]
    )
    wanted = (first, second, third, first)
    text = " | ".join(" ".join(map(str, path)) for path in wanted)
    lives.write("sequence", f"pattern kinds/lives.c: {text}\n")
    build(lives, "selected:sequence", LIVES, output="selected")
    function = lives.function("pattern", live(lives, "selected", "turn", -1))
    assert sequences_of(function) == {wanted: 999}
    assert paths_of(function) == {first: 1000, second: 1999}  # the first turn starts at the entry


def test_threads_are_exact(lives):
    assert turns(lives, live(lives, "k", "threads", 6))["LLR"] == 600
    assert turns(lives, live(lives, "cyclic", "threads", 6)) == {"LLR" * 100 + ".": 6}


def test_a_sequence_that_is_open_at_a_fork_is_finished_by_both(lives):
    found = turns(lives, live(lives, "k", "fork"))
    assert (found["LLR"], found["RLL"], found["LLL"]) == (300 + 150, 3 * 99 + 99 + 50, 0)
    assert turns(lives, live(lives, "cyclic", "fork")) == {"LLR" * 100 + ".": 5}


def test_runs_survive_sigkill(lives):
    assert turns(lives, live(lives, "k", "kill", status=-signal.SIGKILL))["LLR"] == 50


@pytest.mark.parametrize("scenario", [("threads", 6), ("fork",)])
def test_more_new_paths_than_a_table_holds_are_exact(lives, scenario):
    profile = live(lives, "preferential", *scenario)
    assert len(lives.function("wide", profile)["new_paths"]) == 1024
    assert counts_of(lives, profile) == counts_of(lives, live(lives, "acyclic", *scenario))


@pytest.mark.parametrize("program, length", [("k", 3), ("cyclic", 41)])
def test_a_full_table_counts_what_it_drops_and_has_room_for_later_functions(lives, program, length):
    profile = live(lives, program, "wild", 2000)
    wild = lives.function("wild", profile)
    kept = sum(s["count"] for s in wild["sequences"] if len(s["paths"]) == length)
    assert wild["dropped"] and kept
    if program == "cyclic":
        assert kept + wild["dropped"] == 2000
    assert not lives.function("pattern", profile)["dropped"]
    assert "Dropped for lack of memory" in lives.run("cobra-opt", "report", profile).stdout


def test_reset_and_snapshot_cover_sequences_and_new_paths(lives):
    assert turns(lives, live(lives, "k", "reset"))["LLR"] == 100
    assert turns(lives, "snapshot")["LLR"] == 100
    for profile in (live(lives, "preferential", "reset"), "snapshot"):
        assert lives.path_counts("wide", profile) == [1] * 1024


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_exceptions_are_counted_from_throw_to_catch(ws, level):
    source = CASES / "kinds" / "throws.cc"
    build(ws, "acyclic", "-fcobra-exceptions", source, level=level)
    run(ws, "profile")
    found = json.loads(ws.run("cobra-opt", "report", "--json", "profile").stdout)["exceptions"]
    paths = [(path["count"], [at.get("line") for at in path["places"]]) for path in found["paths"]]

    def line(comment):
        return lines_with(source, f"// the {comment}")[0]

    hottest = [line(each) for each in ("throw", "guarded call", "recursion", "first call", "catch")]
    assert paths[0] == (75, hottest) and not found["dropped"]
    starts = Counter()
    for count, lines in paths:
        starts[lines[0]] += count
    assert starts == {line("throw"): 75 + 20, line("rethrow"): 20, None: 20}
    assert "== Exceptions: 135 caught" in ws.run("cobra-opt", "report", "profile").stdout
