import os
import resource

import pytest
from report_programs import EDITED_PICK, PICK, train_pick


def merge(ws, *inputs, output="out", **options):
    return ws.run("cobra-opt", "merge", "-o", output, *inputs, **options)


def merged_bytes(ws, *inputs):
    merge(ws, *inputs)
    return (ws.path / "out").read_bytes()


def test_a_merged_file_reports_as_its_folder_does(ws):
    train_pick(ws, {"p": (3, 4)})
    done = merge(ws, "p")
    assert (done.stdout, done.stderr) == ("", "")
    assert ws.functions("out") == ws.functions("p")


def test_inputs_add_up_by_weight_and_as_often_as_they_are_given(ws):
    train_pick(ws, {"p": (1, 0), "q": (0, 10)})
    merge(ws, "p", "p", "3,q")
    assert ws.path_counts("pick", "out") == [30, 2]


def test_order_and_grouping_do_not_change_the_bytes(ws):
    train_pick(ws, {"p": (1, 2), "q": (30, 4)})
    train_pick(ws, {"r": (5, 6)}, EDITED_PICK)
    merge(ws, "r", "q", output="qr")
    assert merged_bytes(ws, "p", "q", "r") == merged_bytes(ws, "r", "p", "q")
    assert merged_bytes(ws, "p", "q", "r") == merged_bytes(ws, "qr", "p")


def test_the_output_may_be_an_input_or_lie_inside_one(ws):
    train_pick(ws, {"p": (0, 5)})
    for _ in range(2):
        merge(ws, "p", output="p/out")
    merge(ws, "p/out", "p", output="p/out")
    assert ws.entries("pick", "p/out") == 10


def test_a_path_with_a_comma_that_exists_is_a_path(ws):
    train_pick(ws, {"p": (0, 1), "5,p": (0, 100), "a,b": (0, 1000)})
    merge(ws, "5,p", "2,5,p", "a,b")
    assert ws.entries("pick", "out") == 1300


def test_counts_are_exact_to_64_bits_and_then_saturate(ws):
    train_pick(ws, {"p": (2, 3)})
    merge(ws, f"{2**63 - 1},p")
    assert ws.path_counts("pick", "out") == [2**64 - 1, 2**64 - 2]
    assert ws.entries("pick", "out") == 2**64 - 1


def test_functions_that_differ_between_builds_are_named(ws):
    train_pick(ws, {"p": (1, 2)}, PICK + "void gone(void) {}\n")
    train_pick(ws, {"q": (10, 20)}, EDITED_PICK)
    assert merge(ws, "p", "q").stderr.splitlines() == [
        "cobra-opt: 1 function did not match between builds; each version keeps its own counts:",
        "  pick  pick.c",
        "cobra-opt: 1 function occurred in only some builds of a file:",
        "  gone  pick.c",
    ]
    assert ws.entries("even", "out") == 11


def test_lines_that_only_moved_are_no_mismatch(ws):
    train_pick(ws, {"p": (0, 2)})
    train_pick(ws, {"q": (0, 20)}, "    // new\n" + PICK)
    assert merge(ws, "p", "q").stderr == ""
    assert ws.function("pick", "out")["paths"] == [{"count": 22, "lines": [8, 9]}]


def test_a_thousand_inputs_need_few_descriptors_and_little_memory(ws):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))
        resource.setrlimit(resource.RLIMIT_AS, (32 << 20, 32 << 20))

    train_pick(ws, {"p": (0, 1)})
    merge(ws, "p", output="one")
    merge(ws, *["p", "one"] * 500, "--jobs=1", preexec_fn=limit)
    assert ws.entries("pick", "out") == 1000


def test_a_failure_leaves_the_output_as_it_was(ws):
    train_pick(ws, {"p": (1, 2)})
    before, names = merged_bytes(ws, "p"), set(os.listdir(ws.path))
    assert "missing: No such file" in merge(ws, "2,p", "missing", status=1).stderr
    done = merge(ws, "2,p", status=1,
                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert "out: cannot write it: File too large" in done.stderr
    assert "no/out: cannot write it" in merge(ws, "p", output="no/out", status=1).stderr
    assert ((ws.path / "out").read_bytes(), set(os.listdir(ws.path))) == (before, names)


@pytest.mark.parametrize(
    "arguments",
    ["", "p", "-o out", "-o out 0,p", "-o out 1.5,p", "-o out -- -1,p", "-o out 2,", "-x p",
     f"-o out {2**64},p"],
)
def test_wrong_usage_gives_status_2(ws, arguments):
    assert "merge --help" in ws.run("cobra-opt", "merge", *arguments.split(), status=2).stderr
