"""`cobra-opt export`, with the readers that are at hand. test-suite/slow has the others."""

import gzip
import json
import os
import resource
import signal
import subprocess

import pytest
from report_programs import PICK, build, train, train_pick
from workspace import Workspace

FORMATS = ["pprof", "perfetto", "folded", "lcov", "dot", "llvm-sample"]

# Calls pick() as often as each line of its input says, and then answers.
SERVER = PICK[:PICK.index("    int main")] + r"""
    #include <stdio.h>
    int main(void) {
        for (int calls; scanf("%d", &calls) == 1; puts("done"), fflush(stdout))
            while (calls--)
                pick(1);
    }
"""


@pytest.fixture(scope="module")
def picked(tmp_path_factory):
    ws = Workspace(tmp_path_factory.mktemp("export"))
    train_pick(ws, {"p": (300, 4000), "idle": (0, 0)})
    return ws


def export(ws, name, *arguments, output="-", **options):
    return ws.run("cobra-opt", "export", "--format", name, "-o", output, *arguments, **options)


def test_lcov_has_the_counts_of_functions_lines_and_branches(picked):
    lines = export(picked, "lcov", "p").stdout.splitlines()
    assert {f"SF:{picked.path}/pick.c", "FN:5,pick", "FNDA:4300,pick", "DA:6,4300", "DA:7,4000",
            "DA:9,300", "FNF:4", "FNH:4", "end_of_record"} <= set(lines)
    assert sorted(int(line.split(",")[3]) for line in lines if line.startswith("BRDA:6,")) \
        == [300, 4000]
    idle = set(export(picked, "lcov", "idle").stdout.splitlines())
    assert {"FNDA:0,pick", "DA:7,0", "BRDA:6,0,0,-", "FNH:1"} <= idle


def test_folded_stacks_hold_inlined_calls_and_grow_with_the_counts(ws):
    source = PICK.replace("__attribute__((noinline)) void odd", "static void odd")
    train_pick(ws, {"p": (0, 100), "q": (0, 700)}, source)
    small, large = (dict(line.rsplit(" ", 1) for line in export(ws, "folded", name).stdout
                         .splitlines()) for name in "pq")
    assert int(large["pick;odd"]) == 7 * int(small["pick;odd"]) > 0


def test_llvm_reads_the_samples_and_clang_takes_its_weights_from_them(picked):
    export(picked, "llvm-sample", "p", output="p.prof")
    shown = picked.run("llvm-profdata", "show", "--sample", "--function=pick", "p.prof").stdout
    assert all(f"  {line}\n" in shown for line in ("1: 4300", "2: 4000", "4: 300"))
    code = picked.run("clang", "-O2", "-gline-tables-only", "-fprofile-sample-use=p.prof",
                      "-Werror", "-S", "-emit-llvm", "-o-", "pick.c").stdout
    weights = [sorted(int(word.split()[1]) for word in line.rstrip("}").split(",")[1:])
               for line in code.splitlines() if "branch_weights" in line]
    assert any(pair == pytest.approx([300, 4000], abs=2) for pair in weights)


def test_dot_draws_the_chosen_functions(picked):
    graph = export(picked, "dot", "--function", "pi*", "p").stdout
    assert graph.count("subgraph") == 1 and '[label=" 4,000", color' in graph
    assert export(picked, "dot", "--top", "2", "p").stdout.count("subgraph") == 2
    assert "matches 'nix'" in export(picked, "dot", "--function=nix", "p", status=1).stderr


def test_a_profile_with_no_timeline_gives_empty_tracks_and_a_note(picked):
    done = export(picked, "perfetto", "p")
    assert {event["ph"] for event in json.loads(done.stdout)["traceEvents"]} == {"M"}
    assert "no timeline" in done.stderr


def test_pprof_is_gzipped(picked):
    export(picked, "pprof", "p", output="p.pb.gz")
    assert b"instructions" in gzip.decompress((picked.path / "p.pb.gz").read_bytes())


def test_since_leaves_out_what_an_earlier_profile_had(ws):
    train_pick(ws, {"p": (5, 7), "alone": (30, 0)})
    ws.run("cobra-opt", "merge", "-o", "earlier", "p")
    train(ws, "p", 30, 0)
    assert export(ws, "lcov", "--since", "earlier", "p").stdout \
        == export(ws, "lcov", "alone").stdout
    assert export(ws, "folded", "--since", "p", "earlier").stdout == ""


def test_the_intervals_of_a_running_program_add_up_to_what_it_did_meanwhile(ws):
    ws.write("server.c", SERVER)
    build(ws, "server.c")
    pipes = dict(cwd=ws.path, env=ws.env, text=True, stdout=subprocess.PIPE)

    def serve(calls):
        print(calls, file=server.stdin, flush=True)
        assert server.stdout.readline() == "done\n"

    def calls_in(name):
        lines = (ws.path / name.strip()).read_text().splitlines()
        return next(int(line[5:-5]) for line in lines if line[:5] + line[-5:] == "FNDA:,pick")

    with subprocess.Popen(["./a"], stdin=subprocess.PIPE, **pipes) as server:
        serve(1000)
        with subprocess.Popen(["cobra-opt", "export", "--format=lcov", "--interval=0.05", "-o",
                               "%n-%t.info", "cobra-profile"], **pipes) as exporter:
            try:
                first = exporter.stdout.readline()
                assert first.startswith("000001-") and calls_in(first) == 0
                serve(20)
                total = 0
                while total < 20:
                    total += calls_in(exporter.stdout.readline())
                serve(3)
            finally:
                exporter.send_signal(signal.SIGTERM)
            assert total + sum(calls_in(name) for name in exporter.stdout) == 23
            assert exporter.wait() == 0


@pytest.mark.parametrize("command", [["export", "--format", name, "-o"] for name in FORMATS]
                         + [["report", "--html"], ["diff", "idle", "--html"]], ids=" ".join)
def test_a_failed_write_leaves_the_old_file_and_no_other(picked, command):
    picked.write("old", "kept")
    names = set(os.listdir(picked.path))
    done = picked.run("cobra-opt", *command, "old", "p", status=1,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8, 8)))
    assert "old: cannot write it: File too large" in done.stderr
    assert "No space left" in picked.run("cobra-opt", *command, "/dev/full", "p", status=1).stderr
    reader, writer = os.pipe()
    os.close(reader)
    ended = subprocess.run(["cobra-opt", *command, "-", "p"], cwd=picked.path, env=picked.env,
                           stdout=writer, stderr=subprocess.DEVNULL)
    os.close(writer)
    assert ended.returncode == -signal.SIGPIPE
    assert ((picked.path / "old").read_text(), set(os.listdir(picked.path))) == ("kept", names)


def test_a_profile_is_never_replaced_by_an_export(picked):
    picked.run("cobra-opt", "merge", "-o", "sealed", "p")
    assert "is a profile" in export(picked, "lcov", "p", output="sealed", status=1).stderr
    assert picked.entries("pick", "sealed") == 4300


def test_an_unknown_format_lists_the_known_ones(picked):
    message = export(picked, "svg", "p", status=2).stderr
    assert all(name in message for name in ["'svg'", *FORMATS])


@pytest.mark.parametrize("arguments", [
    "-o x p", "--format dot p", "--format dot -o x", "--format dot -o x p p",
    "--format lcov --top 1 -o x p", "--format lcov --count 1 -o x p",
    "--format lcov --interval 1 -o x p", "--format lcov --interval 0 -o %n p",
    "--format lcov --interval 1 --since p -o %n p",
])
def test_wrong_usage_gives_status_2(picked, arguments):
    assert "export --help" in picked.run("cobra-opt", "export", *arguments.split(), status=2).stderr


def test_lcov_names_inlined_overloads_apart(ws):
    ws.write("say.cc", """
        extern "C" int puts(const char *);
        static inline void say(const char *text) { puts(text); }
        static inline void say(int count) { puts(count > 1 ? "many" : "one"); }
        int main(int count, char **arguments) { say(arguments[0]);
            say(count); }
    """)
    ws.run("cobra-c++", "-O2", "-fcobra-generate", "say.cc")
    ws.run("./a.out")
    ws.run("cobra-opt", "export", "--format", "lcov", "-o", "info", "cobra-profile")
    lines = (ws.path / "info").read_text().splitlines()
    assert {"FN:2,say@2", "FNDA:1,say@2", "FN:3,say@3", "FN:4,main"} <= set(lines)
