"""What the HTML report holds. test-suite/slow/test_page.py looks at it in a browser."""

import json
import re

import pytest
from report_programs import PICK, train_pick
from workspace import CASES

HOSTILE = "</script><!--<script><img src=x onerror=alert(1)>"


def page_data(ws, *arguments, command="report"):
    done = ws.run("cobra-opt", command, "--html", "-", *arguments)
    text = re.search(r'<script id="data"[^>]*>(.*?)</script>', done.stdout, re.S)[1]
    assert "<" not in text
    return json.loads(text), done.stderr


def source_lines(profile, name):
    function = next(each for each in profile["functions"] if each["name"] == name)
    return next(iter(function["variants"][0]["files"].values()))


def test_the_page_holds_source_lines_as_text(ws):
    train_pick(ws, {"p": (3, 4)}, PICK.replace("odd();", f"odd(); // {HOSTILE}"))
    data, notes = page_data(ws, "p")
    assert source_lines(data["profiles"][0], "pick")["7"].strip() == f"odd(); // {HOSTILE}"
    assert notes == ""


@pytest.mark.parametrize("edit, cause", [(None, "No such file"), ("//\n" + PICK, "has changed")],
                         ids=["missing", "changed"])
def test_a_missing_or_changed_source_is_left_out_with_a_note(ws, edit, cause):
    train_pick(ws, {"p": (3, 4)})
    (ws.path / "pick.c").unlink()
    if edit:
        ws.write("pick.c", edit)
    data, notes = page_data(ws, "p")
    assert list(source_lines(data["profiles"][0], "pick")) == ["path"]
    assert cause in notes and cause in data["profiles"][0]["notes"]


def test_top_limits_the_details_and_not_the_table(ws):
    train_pick(ws, {"p": (3, 4)})
    functions = page_data(ws, "--top=1", "p")[0]["profiles"][0]["functions"]
    assert ["variants" in each for each in functions] == [True, False, False, False]


def test_remarks_are_picked_out_of_a_build_log(ws):
    train_pick(ws, {"p": (3, 4)})
    done = "\033[1mc:d/pick.c:6:9: \033[0m\033[0;1;34mremark: \033[0m\033[1mpaths: pick: a[i] " \
        "[-Rpass=cobra]\033[0m\r\n"
    ws.write("log", f"\ufeff{done}cc -Rpass=cobra\npick.c:1:1: warning: remark: no [-Wall]\n"
             "remark: why not [-Rpass-missed=inline]\nremark: why not [-Rpass-missed=inline]\n")
    assert page_data(ws, "--remarks=log", "p")[0]["profiles"][0]["remarks"]["list"] == [
        {"file": "c:d/pick.c", "line": 6, "pass": "cobra", "text": "paths: pick: a[i]",
         "done": True},
        {"file": "", "line": 0, "pass": "inline", "text": "why not", "done": False},
    ]
    failed = ws.run("cobra-opt", "report", "--html=x", "--remarks=gone", "p", status=1)
    assert "gone: cannot read the remarks" in failed.stderr and not (ws.path / "x").exists()


def test_optimize_leaves_its_remarks_for_the_page(ws):
    done = ws.run("cobra-opt", "optimize", "--runs=2", "--train", "./a together", "--build",
                  f"$CC -O2 -Werror '{CASES}/correlated.c' -o a",
                  env={"COBRA_FLAGS": "-fcobra-counts-only"})
    assert "report --html" in done.stdout
    remarks = page_data(ws, "cobra.profile")[0]["profiles"][0]["remarks"]["list"]
    assert any(each["done"] and each["line"] and each["file"] == f"{CASES}/correlated.c"
               and each["text"].startswith("paths: route: ") for each in remarks)
    assert ".debug" not in ws.run("llvm-objdump", "-h", "a").stdout


def test_diff_writes_its_page_even_if_the_overlap_is_too_low(ws):
    train_pick(ws, {"p": (100, 0), "q": (0, 100)})
    comparison = page_data(ws, "p", "q", command="diff")[0]["comparison"]
    gaps = sum(pair["gap"] for pair in comparison["pairs"])
    assert gaps == pytest.approx(1 - comparison["overlap"])
    assert sum(-1 in pair["ids"] for pair in comparison["pairs"]) == 2
    ws.run("cobra-opt", "diff", "--html=x", "--min-overlap=0.99", "p", "q", status=1)
    assert (ws.path / "x").read_text().endswith("</html>\n")


@pytest.mark.parametrize("arguments", ["--html p", "--html x --json p", "--html x --phase 0 p",
                                       "--remarks x p"])
def test_wrong_usage_gives_status_2(ws, arguments):
    assert "report --help" in ws.run("cobra-opt", "report", *arguments.split(), status=2).stderr
