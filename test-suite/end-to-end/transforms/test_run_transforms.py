"""What a feedback build makes of runs of paths: loops unrolled along their patterns."""

import re

import pytest
import random_graphs
from plugin_checks import USE, Feedback, compile_with, train
from workspace import CASES, Workspace

SOURCE = CASES / "kinds" / "runs.c"
COUNTING = ["-O2", "-fcobra-counts-only"]
REMARKS = ["-Rpass=cobra", "-Rpass-missed=cobra"]
FORCED = ["-mllvm", "-cobra-eager"]
OTHER_INPUT = ["all", 2, 3]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    ws = Workspace(tmp_path_factory.mktemp("runs"))
    train(ws, *COUNTING, "-fcobra-paths=k:3", SOURCE, arguments=["all", 1, 20])
    ws.expected = ws.run("./trainee", *OTHER_INPUT, env={"COBRA_PROFILE": "other"}).stdout
    return ws


@pytest.fixture(scope="module")
def messages(trained):
    done = compile_with(trained, "-O2", USE, *REMARKS, SOURCE, "-o", "rebuilt")
    assert trained.run("./rebuilt", *OTHER_INPUT).stdout == trained.expected
    return done.stderr


def test_only_a_loop_with_a_pattern_is_unrolled(messages):
    assert re.search(r"runs: records: unrolled a loop that repeats 3 paths in 9\d%", messages)
    assert "runs: noise:" not in messages


def test_a_pattern_may_begin_with_one_path_twice(ws):
    source = ws.write("thirds.c", """
        volatile int sink;
        __attribute__((noinline)) void touch(void) { sink = 0; }
        char kinds[999];
        int main(void) {
            for (int i = 0; i < 999; i += 3)
                kinds[i] = 1;
            for (int i = 0, count = 999 + sink; i < count; i++)
                if (kinds[i])
                    touch();
        }
    """)
    train(ws, *COUNTING, "-fcobra-paths=k:4", source)
    assert "repeats 3 paths" in Feedback(ws, source, "-funroll-loops", "-Rpass=cobra").messages


def test_it_can_be_turned_off(trained):
    assert "runs: " not in Feedback(trained, SOURCE, *REMARKS, "-fcobra-disable=runs").messages


@pytest.mark.parametrize("seed", [1, 2])
def test_random_graphs_are_walked_alike_under_any_counts(ws, seed):
    source = ws.write("graphs.c", random_graphs.program(seed))
    expected = train(ws, *COUNTING, f"-fcobra-paths=k:{seed + 1}", source)
    scrambled = ["-g", "-mllvm", f"-cobra-scramble={seed}"] if seed > 1 else []
    done = compile_with(ws, "-O2", USE, *FORCED, *scrambled, *REMARKS, source, "-o", "rebuilt")
    assert ": unrolled a loop that repeats" in done.stderr
    assert ws.run("./rebuilt").stdout == expected
