import re

import pytest
from report_programs import EDITED_PICK, build, train, train_pick


def diff(ws, *arguments, status=0):
    return ws.run("cobra-opt", "diff", *arguments, status=status)


def train_pick_alone(ws, profiles):
    """Counts only pick(), so that the overlap is plain to see."""
    train_pick(ws, {})
    build(ws, "pick.c", "-fcobra-include=pick")
    for profile, counts in profiles.items():
        train(ws, profile, *counts)


def test_the_overlap_is_the_sum_of_the_smaller_shares(ws):
    train_pick_alone(ws, {"p": (10, 90), "q": (400, 600)})
    text = diff(ws, "p", "q").stdout
    assert text.startswith("Path overlap: 70.0%\n")
    assert re.search(r"30.0% +100.0% +100.0% +pick +pick.c:5\n", text)
    assert re.search(r"15.0% +90.0% +60.0% +pick +pick.c, lines 6 7\n", text)
    assert diff(ws, "q", "p").stdout.startswith("Path overlap: 70.0%\n")
    assert "(1 more)" in diff(ws, "--top", "1", "p", "q").stdout


def test_an_overlap_under_the_minimum_gives_status_1(ws):
    train_pick_alone(ws, {"p": (10, 90), "q": (400, 600), "even": (5, 0), "odd": (0, 5)})
    diff(ws, "--min-overlap", "0.7", "p", "q")
    done = diff(ws, "--min-overlap", "0.701", "p", "q", status=1)
    assert "the overlap, 0.7, is under the minimum of 0.701" in done.stderr
    assert diff(ws, "even", "odd").stdout.startswith("Path overlap: 0.0%\n")


def test_profiles_in_proportion_overlap_in_full(ws):
    train_pick(ws, {"p": (7, 11)})
    ws.run("cobra-opt", "merge", "-o", "more", "1000003,p")
    assert diff(ws, "--min-overlap=1", "p", "more").stdout == (
        "Path overlap: 100.0%\n  A: p\n  B: more\n"
    )


def test_functions_match_across_a_moved_tree(ws):
    trees = {"old": {"same": (1, 3)}, "new/place": {"moved": (1, 3), "swap": (3, 1)}}
    for tree, counts in trees.items():
        for name in "xy":
            ws.write(f"{tree}/{name}/util.c", f"""
                static volatile int v;
                __attribute__((noinline)) static void helper(void) {{ v++; }}
                void {name}(int n) {{ while (n--) helper(); }}
            """)
        ws.write(f"{tree}/a.c", """
            #include <stdlib.h>
            void x(int), y(int);
            int main(int argc, char **argv) { x(atoi(argv[1])); y(atoi(argv[2])); }
        """)
        build(ws, "a.c", "x/util.c", "y/util.c", "-fcobra-include=helper", cwd=tree)
        for profile, arguments in counts.items():
            train(ws, profile, *arguments, program=f"{tree}/a")
    diff(ws, "--min-overlap=1", "same", "moved")
    assert diff(ws, "same", "swap").stdout.startswith("Path overlap: 50.0%\n")


def test_changed_and_new_functions_are_marked(ws):
    train_pick(ws, {"p": (5, 5)})
    train_pick(ws, {"q": (5, 5)}, EDITED_PICK.replace("even(", "level("))
    text = diff(ws, "p", "q").stdout
    assert "pick  pick.c:5 (its code differs)" in text
    assert "even  pick.c:3 (only in A)" in text
    assert "level  pick.c:3 (only in B)" in text


def test_a_profile_in_which_nothing_ran_cannot_pass(ws):
    train_pick(ws, {"p": (1, 1)})
    for block in (ws.path / "p").glob("*-*"):
        block.unlink()
    assert "p: no path ran" in diff(ws, "p", "p", status=1).stderr


@pytest.mark.parametrize(
    "arguments",
    ["", "a", "a b c", "--min-overlap 90 a b", "--min-overlap=-1 a b", "--min-overlap nan a b",
     "--min-overlap 0.9x a b", "--min-overlap= a b"],
)
def test_wrong_usage_gives_status_2(ws, arguments):
    assert "diff --help" in diff(ws, *arguments.split(), status=2).stderr
