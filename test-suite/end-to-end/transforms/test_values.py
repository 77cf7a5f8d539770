"""Code is specialised on hot values, and stays right for all others."""

import re

from plugin_checks import USE, compile_with, train
from workspace import CASES

VERSIONS = CASES / "versions"
REMARKS = ["-Rpass=cobra", "-Rpass-missed=cobra"]


def rebuild(ws, source, *flags):
    """Returns the remarks on values."""
    done = compile_with(ws, "-O2", USE, *REMARKS, *flags, source, "-o", "rebuilt")
    return "\n".join(re.findall(r"remark: values: (.*) \[", done.stderr))


def test_each_kind_of_value_is_specialised_and_others_still_work(ws):
    source = VERSIONS / "operands.cc"
    train(ws, "-O2", "-fcobra-counts-only", source, arguments=["3"])
    remarks = rebuild(ws, source)
    assert "strided: copied the loop for the stride 3" in remarks
    assert "sized: guarded one operation for the size 24" in remarks
    assert "scaled: copied the loop for the call target Twice::apply" in remarks
    assert "fickle: copied the loop for the call target steady\n" in remarks + "\n"
    for number in "3", "4", "5":
        assert ws.run("./rebuilt", number).stdout == ws.run("./trainee", number).stdout
    assert rebuild(ws, source, "-fcobra-disable=values") == ""


def test_a_divisor_is_seen_to_be_fixed_once_the_callback_is_inlined(ws):
    source = VERSIONS / "stages.c"
    train(ws, "-O2", "-fcobra-counts-only", source, arguments=["ab", "20"])
    remarks = rebuild(ws, source)
    assert re.search("copied the loop for the call target (shift, fold|fold, shift)", remarks)
    assert len(re.findall("copied the loop for the divisor (10, 7|7, 10)", remarks)) == 2
    unseen = ["gfedcba", "2", "5"]
    assert ws.run("./rebuilt", *unseen).stdout == ws.run("./trainee", *unseen).stdout
    assert "cobra" not in ws.run("nm", "rebuilt").stdout


def test_a_copy_is_not_entered_if_its_stores_would_reach_the_value(ws):
    source = VERSIONS / "overlaps.c"
    train(ws, "-O2", "-fcobra-counts-only", source)
    remarks = rebuild(ws, source)
    for function in "upward", "downward", "by_bytes":
        assert f"{function}: copied the loop for the divisor 7" in remarks
    for arguments in [], ["overlapping"]:
        assert ws.run("./rebuilt", *arguments).stdout == ws.run("./trainee", *arguments).stdout
