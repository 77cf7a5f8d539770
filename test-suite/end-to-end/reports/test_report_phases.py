"""What `report` and `merge` make of phases. The program names its own, so they are known."""

import json
import re

import pytest
from enough_work import run_until_sampled
from perf_data import need_perf_events
from workspace import CASES, PREFIX, Workspace

# `./a LETTERS` spends 150 ms of CPU time on each letter.
LETTERS = r"""
    #include <cobra/cobra.h>
    #include <time.h>
    volatile unsigned sink, divisor;
    __attribute__((noinline)) void up(void) { sink++; }
    __attribute__((noinline)) void down(void) { sink--; }
    __attribute__((noinline)) void step(int is_up, unsigned n) {
        sink = n / divisor;
        if (is_up)
            up();
        else
            down();
    }
    int main(int argc, char **argv) {
        for (char *letter = argv[1]; *letter; letter++) {
            cobra_region_begin(*letter == 'u' ? "rising" : "falling\033[2J");
            divisor = *letter == 'u' ? 10 : 7;
            for (clock_t end = clock() + CLOCKS_PER_SEC * 3 / 20; clock() < end;)
                for (unsigned n = 0; n < 100000; n++)
                    step(*letter == 'u', n);
            cobra_region_end();
        }
    }
"""
FALLING = "falling\033[2J"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    ws = Workspace(tmp_path_factory.mktemp("phases"))
    ws.write("a.c", LETTERS)
    ws.run("cobra-cc", "-fcobra-generate", "-O2", f"-I{PREFIX}/include", "a.c", "-o", "a")
    for letters in ("udud", "du"):
        ws.run("./a", letters, env={"COBRA_PROFILE": letters})
    return ws


def text(ws, *arguments):
    return ws.run("cobra-opt", "report", *arguments).stdout


def data(ws, *arguments):
    return json.loads(text(ws, "--json", *arguments))


def named_ids(report):
    named = [phase for phase in report["phases"] if "name" in phase]
    assert sorted(phase["name"] for phase in named) == [FALLING, "rising"]
    return {phase["name"]: phase["id"] for phase in named}


def schedule(report):
    letters = {id: "u" if name == "rising" else "d" for name, id in named_ids(report).items()}
    spans = "".join(letters.get(span["phase"], "") for span in report["timeline"])
    return re.sub(r"(.)\1+", r"\1", spans)


def test_json_has_the_phases_and_the_timeline(trained):
    report = data(trained, "udud")
    assert schedule(report) == "udud"
    assert sum(phase["share"] for phase in report["phases"]) == pytest.approx(1)
    times = [time for span in report["timeline"] for time in (span["start_ms"], span["end_ms"])]
    assert times == sorted(times)
    assert report["estimated"] is False


def test_text_says_what_sets_a_phase_apart(trained):
    report = text(trained, "udud")
    rising = re.search(r'What sets phase \d+ "rising" apart:\n(.*?)\n\n', report, re.S)[1]
    assert "of all path runs: step  a.c, lines 7 8 9" in rising
    assert "the divisor is 10: step, line 7" in rising
    assert "The average path takes" in rising
    assert re.search(r"process +[\d.]{64}\n", report)
    assert re.search(r"Divisors of the division on line 7 .*\n +[\d.]+% +(10|7)\n", report)
    assert "\033" not in report


def test_one_phase_can_be_shown_alone(trained):
    rising = named_ids(data(trained, "udud"))["rising"]
    report = data(trained, "--phase", rising, "udud")
    entries = {function["name"]: function["entries"] for function in report["functions"]}
    assert entries.get("down", 0) < entries["up"] <= trained.entries("up", "udud")
    assert {span["phase"] for span in report["timeline"]} == {rising}
    assert text(trained, "--phase", rising, "udud").startswith(f'udud, phase {rising} "rising":')
    refusal = trained.run("cobra-opt", "report", "--phase=64", "udud", status=1)
    assert "no phase 64" in refusal.stderr


def test_merge_names_phases_alike_and_keeps_the_newest_timeline(trained):
    trained.run("cobra-opt", "merge", "-o", "one", "udud", "2,du")
    trained.run("cobra-opt", "merge", "-o", "two", "du", "udud", "du")
    assert (trained.path / "one").read_bytes() == (trained.path / "two").read_bytes()
    assert schedule(data(trained, "one")) == "du"


def test_a_merged_file_reports_as_its_folder_does(trained):
    trained.run("cobra-opt", "merge", "-o", "sealed", "udud")
    assert data(trained, "sealed") == data(trained, "udud")


def test_without_a_monitor_the_keys_are_there_and_the_text_says_why(ws):
    ws.write("a.c", "int main(void) {}")
    ws.run("cobra-cc", "-fcobra-generate", "-fcobra-counts-only", "a.c", "-o", "a")
    ws.run("./a")
    report = data(ws, "cobra-profile")
    assert (report["phases"], report["timeline"]) == ([], [])
    assert report["misses"] == {"source": "timer", "samples": 0, "lost_samples": 0, "sites": []}
    assert "-fcobra-counts-only" in text(ws, "cobra-profile")
    refusal = ws.run("cobra-opt", "report", "--phase", "0", "cobra-profile", status=1)
    assert "no phases" in refusal.stderr


def test_a_sampled_profile_says_that_its_counts_are_estimates(ws):
    ws.run("cobra-cc", "-fcobra-generate", "-fcobra-sampled", "-O2", "-pthread",
           CASES / "correlated.c", "-o", "a")
    ws.run("./a", "together")
    assert data(ws, "cobra-profile")["estimated"] is True
    assert "its counts are estimates" in text(ws, "cobra-profile")


def test_a_miss_site_has_its_line_phase_and_path(ws):
    ws.run("cobra-cc", "-fcobra-generate", "-O2", CASES / "phased.c", "-o", "a")
    need_perf_events()
    run_until_sampled(ws, "./a", "c", "4000")
    misses = data(ws, "cobra-profile")["misses"]
    lines = (CASES / "phased.c").read_text().splitlines()
    [site, *_] = [s for s in misses["sites"] if "MISSES HERE" in lines[s["line"] - 1]]
    assert (site["function"], site["file"]) == ("scan", str(CASES / "phased.c"))
    assert site["phases"]
    report = text(ws, "cobra-profile")
    assert f"Source: {misses['source']}" in report
    assert re.search(r"\| uint64_t row.*\n(.*stalls in.*\n)? +likeliest path \(an est", report)
