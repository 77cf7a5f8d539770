"""Copies along hot paths: where they are made, their weights, and that results stay the same."""

import re

import pytest
from plugin_checks import CODE, COUNT_ERROR, USE, Feedback, compile_with, train
from workspace import Workspace

SOURCE = CODE / "hot_paths.c"
REMARKS = ["-Rpass=cobra", "-Rpass-missed=cobra"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    ws = Workspace(tmp_path_factory.mktemp("hot_paths"))
    ws.expected = train(ws, "-O2", "-fcobra-counts-only", SOURCE)
    return ws


@pytest.fixture(scope="module")
def feedback(trained):
    return Feedback(trained, SOURCE, *REMARKS)


def branch_shares(feedback, function):
    """How often each branch takes its likelier way, in percent."""
    notes = re.findall(r"br i1 .*!prof !(\d+)", feedback.definition(function))
    weights = [[int(n) for n in re.findall(r"i32 (\d+)", feedback.node(note))] for note in notes]
    return sorted(round(100 * max(ways) / sum(ways)) for ways in weights)


def test_each_copy_of_a_foretold_branch_gets_its_true_weights(feedback):
    assert re.search("paths: together: copied .* leans the other way", feedback.messages)
    assert branch_shares(feedback, "together") == [50, 80, 100]
    expected = pytest.approx({"left": 5000, "right": 6000}, abs=2, rel=COUNT_ERROR)
    assert feedback.calls("together") == expected


def test_a_branch_that_the_path_decides_is_folded(feedback):
    assert re.search("paths: decided: copied .* is decided", feedback.messages)
    assert branch_shares(feedback, "decided") == [50]


@pytest.mark.parametrize("function", ["apart", "far_apart"])
def test_independent_or_distant_branches_are_left_alone(feedback, function):
    assert f"paths: {function}: copied" not in feedback.messages
    assert branch_shares(feedback, function) == [50, 50]


def test_only_a_search_that_mostly_ends_at_once_is_peeled(feedback):
    peeled = "trips: short_search: peeled the first iteration of a loop, which ends there 90%"
    assert peeled in feedback.messages
    assert "trips: long_search: peeled" not in feedback.messages
    assert {90, 80} <= set(branch_shares(feedback, "short_search"))


@pytest.mark.parametrize("off, on", [("paths", "trips"), ("trips", "paths")])
def test_each_can_be_turned_off_alone(trained, off, on):
    messages = Feedback(trained, SOURCE, *REMARKS, f"-fcobra-disable={off}").messages
    assert f"remark: {on}: " in messages and f"remark: {off}: " not in messages


def test_debug_information_changes_no_decision(trained):
    def code(*flags):
        compile_with(trained, "-O2", USE, *flags, "-c", SOURCE, "-o", "code.o")
        return trained.run("llvm-objdump", "-d", "code.o").stdout

    assert code("-g") == code()


@pytest.mark.parametrize("flags", [
    [],
    ["-g", "-mllvm", "-cobra-eager"],
    ["-mllvm", "-cobra-eager", "-mllvm", "-cobra-scramble=7"],
    [f"-fcobra-layout={step}" for step in ("align", "blocks", "split")],
    ["-fcobra-layout=split", "-flto=thin", "-fuse-ld=lld"],
    ["-fcobra-layout=blocks", "-flto"],
], ids=" ".join)
def test_the_result_stays_the_same(trained, flags):
    compile_with(trained, "-O2", "-Werror", USE, *flags, SOURCE, "-o", "rebuilt")
    assert trained.run("./rebuilt").stdout == trained.expected


INTERPRETER = """
    #include <stdio.h>
    static volatile int cell[32];
    #define OP(n) case n: cell[n] += n * sum; sum ^= n; break;
    #define OPS(n) OP(n##0) OP(n##1) OP(n##2) OP(n##3) OP(n##4) OP(n##5) OP(n##6) OP(n##7)
    __attribute__((noinline)) int run(const unsigned char *code, int sum) {
        for (;;) {
            switch (*code++) {
                OPS(0) OPS(01) OPS(02)
                default: return sum;
            }
        }
    }
    int main(void) {
        static unsigned char code[2401];
        for (int i = 0; i < 2400; i++) code[i] = i * 7 % 24;
        code[2400] = 200;
        printf("%d\\n", run(code, cell[0]));
    }
"""


@pytest.mark.parametrize("mode", ["-O2", "-O2 -flto=thin -fuse-ld=lld"])
def test_each_handler_of_an_interpreter_gets_its_own_jump(ws, mode):
    ws.write("vm.c", INTERPRETER)
    expected = train(ws, "-O2", "-fcobra-counts-only", "vm.c")

    def jumps(*flags):
        compile_with(ws, *mode.split(), USE, *flags, "vm.c", "-o", "vm")
        assert ws.run("./vm").stdout == expected
        code = ws.run("llvm-objdump", "--disassemble-symbols=run", "vm").stdout
        return len(re.findall(r"\tjmpq\t\*|\tbr\t", code))

    assert jumps() >= 20
    assert jumps("-fcobra-disable=dispatch") == 1
