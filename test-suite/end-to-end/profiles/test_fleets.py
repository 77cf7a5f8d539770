"""Merging at scale, and the ranks of a job. test-suite/slow runs a real one under mpirun."""

import json

import pytest
from report_programs import EDITED_PICK, PICK, train, train_pick

# `./a NAME...` works in a region of each name until the monitor has surely seen it.
REGIONS = """
    #include <cobra/cobra.h>
    #include <time.h>
    volatile unsigned sink;
    int main(int argc, char **argv) {
        while (*++argv) {
            cobra_region_begin(*argv);
            for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
                for (unsigned n = 0; n < 100000; n++)
                    sink += n;
            cobra_region_end();
        }
    }
"""


def merged(ws, *arguments, output="out", **options):
    ws.run("cobra-opt", "merge", "-o", output, *arguments, **options)
    return (ws.path / output).read_bytes()


def ranks(ws, profile):
    return json.loads(ws.run("cobra-opt", "report", "--json", profile).stdout).get("ranks")


def test_threads_and_trees_give_the_bytes_of_one_plain_merge(ws):
    train_pick(ws, {f"p{n}": (n, 100 - n) for n in range(4)})
    train_pick(ws, {"edited": (7, 7)}, EDITED_PICK)
    for name in ("p0", "p1", "edited"):
        merged(ws, name, output=f"{name}.cobra")
    inputs = ["p0.cobra", "p1.cobra", "3,edited.cobra", "p2", "p0.cobra", "2,p3", "edited"] * 6
    whole = merged(ws, "--jobs=1", *inputs)
    assert ws.entries("even", "out") == 6 * (1 + 3 * 7 + 2 + 2 * 3 + 7)
    assert merged(ws, "--jobs=5", *inputs) == merged(ws, *inputs) == whole
    merged(ws, *inputs[:11], output="left")
    merged(ws, *inputs[11:], output="right")
    assert merged(ws, "right", "left") == whole


def test_phases_do_not_depend_on_the_threads_of_a_merge(ws):
    ws.write("a.c", REGIONS)
    ws.run("cobra-cc", "-fcobra-generate", "-O2", "a.c", "-o", "a")
    for names in ("xy", "zx", "y"):
        train(ws, names, *names)
        merged(ws, names, output=f"{names}.cobra")
    inputs = ["xy.cobra", "2,zx.cobra", "y.cobra", "xy.cobra"]
    assert merged(ws, "-j1", *inputs) == merged(ws, "-j4", *reversed(inputs))


def test_the_first_bad_input_is_named_whatever_the_threads(ws):
    train_pick(ws, {"p": (1, 1)})
    done = ws.run("cobra-opt", "merge", "-j4", "-o", "out", *["p"] * 20, "first", "second",
                  status=1)
    assert done.stderr.startswith("cobra-opt: first: No such file")


def test_lists_of_inputs_read_as_people_save_them(ws):
    train_pick(ws, {"p": (0, 1), "a b": (0, 10), "#7": (0, 100)})
    (ws.path / "list").write_bytes(b"\xef\xbb\xbfp\r\n\r\n# a comment\r\n  3,a b \r\n#7")
    merged(ws, "-f", "list", "--input-files", "-", "p", input="1000,p\n")
    assert ws.entries("pick", "out") == 1132
    command = ["cobra-opt", "merge", "-o", "out", "-f"]
    assert "gone: cannot read the list" in ws.run(*command, "gone", status=1).stderr
    assert "not a list of profiles" in ws.run(*command, "-", input="x" * 99999, status=1).stderr
    assert "at least one" in ws.run(*command, "-", input="\n", status=2).stderr


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"])
def test_each_rank_has_its_share_of_one_profile_and_keeps_it_in_a_merge(ws, variable):
    train_pick(ws, {"alone": (0, 1)}, PICK)
    for rank, calls in ((0, 10000), (12, 20000), (12, 10000)):
        ws.run("./a", 0, calls, env={variable: str(rank)})
    assert ws.entries("pick") == 40000
    assert ws.entries("pick", "cobra-profile/rank-12") == 30000
    found = ranks(ws, "cobra-profile")
    assert [(each["rank"], round(each["share"], 2)) for each in found] == [(0, 0.25), (12, 0.75)]
    assert "busiest does 1.50 times the mean" in \
        ws.run("cobra-opt", "report", "cobra-profile").stdout
    merged(ws, "cobra-profile/rank-12/", "cobra-profile/rank-0")
    assert ranks(ws, "out") == found and ranks(ws, "alone") is None


@pytest.mark.parametrize("rank", ["../x", "-1", "1" * 10])
def test_a_rank_that_is_no_number_is_ignored(ws, rank):
    train_pick(ws, {})
    ws.run("./a", 1, 1, env={"OMPI_COMM_WORLD_RANK": rank})
    assert not any(path.is_dir() for path in (ws.path / "cobra-profile").iterdir())
    assert ws.entries("pick") == 2
