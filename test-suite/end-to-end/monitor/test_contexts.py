"""Calling contexts, on programs whose callers are known."""

import ctypes
import json
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from enough_work import run_until
from perf_data import need_perf_events
from workspace import CASES, Workspace

SOURCE = CASES / "contexts" / "callers.c"
FLAGS = ["-O2", "-fcobra-generate", "-pthread"]


@pytest.fixture(scope="module")
def callers(tmp_path_factory):
    ws = Workspace(tmp_path_factory.mktemp("callers"))
    ws.run("cobra-cc", *FLAGS, "-fcobra-contexts", SOURCE, "-o", "callers")
    return ws.path / "callers"


@pytest.fixture
def timer(ws):
    need_perf_events()
    ws.env["COBRA_EVENTS"] = "cpu-clock"
    return ws


def report(ws, profile="cobra-profile", *options):
    return json.loads(ws.run("cobra-opt", "report", "--json", *options, profile).stdout)


def chain(contexts, number):
    if number is None:
        return ""
    node = contexts["tree"][number]
    return f"{chain(contexts, node['caller'])} {node['function']}".lstrip()


def times(contexts, key="running_ms", rows=None):
    rows = contexts["process"] if rows is None else rows
    return Counter({chain(contexts, row["context"]): row[key] for row in rows if row[key]})


def total(found, pattern):
    return sum(time for name, time in found.items() if re.fullmatch(pattern, name))


def record(ws, *argv, until=lambda contexts: sum(contexts["samples"].values()) >= 60):
    """A loaded machine's monitor may miss much of a short run, so runs add up until it is seen."""

    def is_enough():
        contexts = report(ws).get("contexts")
        return contexts and until(contexts)

    assert run_until(ws, is_enough, *argv).stdout == "done\n"
    return report(ws)["contexts"]


def seen(*patterns, key="running_ms", least=30):
    return lambda contexts: all(total(times(contexts, key), each) >= least for each in patterns)


def line_of(mark):
    return next(n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if mark in text)


def need_to_read_stacks():
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    is_limited = scope.exists() and scope.read_text().strip() != "0"
    nothing = ctypes.create_string_buffer(16)
    is_filtered = ctypes.CDLL(None).process_vm_readv(os.getpid(), nothing, 1, nothing, 1, None)
    if is_limited or is_filtered or not Path("/proc/self/syscall").exists():
        pytest.skip("the monitor may not read a blocked thread's stack")


def test_the_height_tells_callers_that_a_sample_does_not_hold(timer, callers):
    wide, left = (f"main heights {name} behind_wall spin" for name in ("wide", "left"))
    contexts = record(timer, callers, "heights", until=seen(wide, left, least=60))
    found = times(contexts)
    assert found[wide] > found[left]
    assert total(found, r"main .*") == pytest.approx(total(found, f"({wide}|{left}).*"), rel=0.1)
    assert contexts["samples"]["inferred"] > 5 * contexts["samples"]["unwound"]


def test_padding_parts_contexts_that_collide(timer, callers):
    record(timer, callers, "collide", until=lambda found: found["samples"]["ambiguous"] >= 40)
    timer.run("cobra-opt", "merge", "-o", "first", "cobra-profile")
    timer.run("cobra-cc", *FLAGS, "-fcobra-pad-frames=first", SOURCE, "-o", "padded")
    timer.run("mkdir", "again")
    again = Workspace(timer.path / "again")
    again.env = timer.env
    both = [f"main collide {name} behind_wall spin" for name in ("left", "right")]

    def are_apart(found):
        samples = found["samples"]
        return seen(*both, least=100)(found) and samples["inferred"] > 3 * samples["ambiguous"]

    record(again, timer.path / "padded", "collide", until=are_apart)


def test_padding_needs_a_profile_with_contexts(ws):
    ws.write("a.c", "int main(void) { return 0; }")
    ws.run("cobra-cc", "-fcobra-generate", "-fcobra-counts-only", "a.c")
    ws.run("./a.out")
    for profile, cause in ("cobra-profile", "has no calling contexts"), ("gone", "No such file"):
        done = ws.run("cobra-cc", *FLAGS, f"-fcobra-pad-frames={profile}", "a.c", status=1)
        assert cause in done.stderr and profile in done.stderr


@pytest.mark.parametrize(
    "scenario, expected",
    [
        ("recurse", "main recurse ping pong ping spin"),
        ("inlined", "main inlined outer inner spin"),
        ("callback", r"main callback .*(qsort|libc|msort).* compare spin"),
        ("interrupt", r"main interrupt .* handler spin"),
    ],
)
def test_most_time_is_in_the_known_context(timer, callers, scenario, expected):
    found = times(record(timer, callers, scenario, until=seen(expected, least=80)))
    assert total(found, expected + ".*") > 0.8 * total(found, "main .*spin.*")
    assert not any("ping pong ping pong" in name for name in found)


@pytest.mark.parametrize(
    "flags",
    ["-O0", "-g -gdwarf-4 -static -Wl,--gc-sections", "-flto=thin -fuse-ld=lld", "-fcobra-sampled"],
)
def test_other_builds_give_the_same_context(timer, flags):
    timer.run("cobra-cc", *FLAGS, "-fcobra-contexts", *flags.split(), SOURCE, "-o", "a")
    record(timer, "./a", "inlined", until=seen("main inlined outer inner spin"))


@pytest.mark.parametrize("flags", ["-fcobra-generate", "-fPIC"])
def test_calls_go_through_a_library_that_is_loaded_late(timer, callers, flags):
    timer.write("relay.c", "int calls; void relay(void (*work)(long)) { work(120); calls++; }")
    timer.run("cobra-cc", "-O2", "-shared", "-fPIC", flags, "relay.c", "-o", "relay.so")
    record(timer, callers, "library", until=seen("main library relay spin"))


def test_inlined_cxx_calls_have_their_whole_names(timer):
    timer.write("a.cc", """
        #include <cstdio>
        #include <ctime>
        volatile int sink;
        namespace shapes {
        struct Shape { virtual void draw() const = 0; };
        struct Circle : Shape {
            static void fill(int n) { while (n--) sink = n; }
            void draw() const override { while (clock() < CLOCKS_PER_SEC / 8) fill(100000); }
        };
        }
        shapes::Circle circle;
        shapes::Shape *volatile shape = &circle;
        int main() { shape->draw(); puts("done"); }
    """)
    timer.run("cobra-c++", *FLAGS, "-fcobra-contexts", "a.cc", "-o", "a")
    expected = re.escape("main shapes::Circle::draw() const shapes::Circle::fill(int)")
    tree = record(timer, "./a", until=seen(expected))["tree"]
    assert all(node["inlined"] for node in tree if "fill" in node["function"])


@pytest.mark.parametrize("flags", ["-O2", "-fno-omit-frame-pointer"])
def test_each_thread_has_its_running_and_waiting_apart(timer, flags):
    need_to_read_stacks()
    timer.run("cobra-cc", *FLAGS, "-fcobra-contexts", flags, SOURCE, "-o", "a")
    waits = seen("sleeper nap .*", "main threads .*", key="waiting_ms", least=100)
    contexts = record(timer, "./a", "threads",
                      until=lambda found: waits(found) and seen("worker spin")(found))
    running, waiting = times(contexts), times(contexts, "waiting_ms")
    assert total(running, "sleeper nap.*") < total(waiting, "sleeper nap.*") / 5
    main = next(thread for thread in contexts["threads"] if thread["thread"] == 0)
    assert main["waiting_ms"] > main["running_ms"]
    assert total(times(contexts, "waiting_ms", main["contexts"]), "main threads.*") >= 100
    assert not total(times(contexts, rows=main["contexts"]), "(worker|sleeper).*")
    text = timer.run("cobra-opt", "report", "cobra-profile").stdout
    assert re.search(r"Thread 0 \(main\): running.*\n(.+\n)*  Waiting in:\n.* main > threads", text)


def test_each_context_has_its_own_hot_path(timer, callers):
    names = [f"main paths {name} mix" for name in ("odd", "even")]
    contexts = record(timer, callers, "paths", until=seen(*names, least=80))
    rows = {chain(contexts, row["context"]): row for row in contexts["process"]}
    for name, mark in zip(names, ("ODD", "EVEN")):
        assert line_of(mark) in rows[name]["paths"][0]["lines"]
    text = timer.run("cobra-opt", "report", "cobra-profile").stdout
    assert re.search(rf"odd > mix\n.*path of mix, lines .*\b{line_of('ODD')}\b", text)


def test_misses_go_to_the_context_that_stalls(timer, callers):
    def shares(contexts):
        return Counter({
            chain(contexts, row["context"]): miss["share"]
            for row in contexts["process"]
            for miss in row["misses"]
            if miss["line"] == line_of("MISSES HERE")
        })

    found = shares(record(timer, callers, "misses", until=shares))
    assert found["main misses far chase"] > 2 * found["main misses near chase"]


def test_hardware_events_get_contexts_too(timer):
    timer.write("a.c", """
        #include <stdio.h>
        #include <sys/mman.h>
        #include <time.h>
        enum { SIZE = 1 << 22 };
        char warm[SIZE];
        __attribute__((noinline)) void touch(volatile char *bytes) {
            for (int i = 0; i < SIZE; i += 4096) bytes[i] = 1;
        }
        __attribute__((noinline)) void fresh(void) {
            char *bytes = mmap(0, SIZE, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            madvise(bytes, SIZE, MADV_NOHUGEPAGE), touch(bytes), munmap(bytes, SIZE);
        }
        int main(void) {
            while (clock() < CLOCKS_PER_SEC / 6) fresh(), touch(warm);
            puts("done");
        }
    """)
    timer.run("cobra-cc", *FLAGS, "-fcobra-contexts", "a.c", "-o", "a")
    timer.env["COBRA_EVENTS"] = "page-faults:period=499"
    contexts = record(timer, "./a", until=lambda found: sum(found["samples"].values()) >= 100)
    top = max(contexts["process"], key=lambda row: sum(miss["share"] for miss in row["misses"]))
    assert report(timer)["misses"]["source"] == "pmu"
    assert chain(contexts, top["context"]) == "main fresh touch" and top["misses"]


def test_contexts_merge_by_name_and_need_no_binary(timer, callers):
    name = "main inlined outer inner spin"
    found = []
    for level in "-O1", "-O3":
        timer.run("cobra-cc", *FLAGS, "-fcobra-contexts", level, SOURCE, "-o", "a")
        record(timer, "./a", "inlined", until=seen(name))
        timer.run("cobra-opt", "merge", "-o", f"profile{level}", "cobra-profile")
        found.append(times(report(timer, f"profile{level}")["contexts"])[name])
        (timer.path / "a").unlink()
        shutil.move(timer.path / "cobra-profile", timer.path / f"folder{level}")
        timer.run("rm", f"folder{level}/monitor.lock")
    timer.run("cobra-opt", "merge", "-o", "both", "profile-O1", "3,profile-O3")
    merged = times(report(timer, "both")["contexts"])
    assert merged[name] == pytest.approx(found[0] + 3 * found[1], abs=0.01)


def test_a_phase_has_its_own_contexts(timer, callers):
    names = ["main inlined outer inner spin", "main misses far chase"]

    def by_phase():
        phases = report(timer)["phases"]
        parts = [report(timer, "cobra-profile", f"--phase={phase['id']}") for phase in phases]
        found = [times(part["contexts"]) for part in parts if "contexts" in part]
        return set(names) <= {each.most_common(1)[0][0] for each in found if each}

    run_until(timer, by_phase, callers, "inlined", "inlined", "inlined", "misses")


def test_without_the_flag_there_are_none(timer):
    timer.run("cobra-cc", *FLAGS, SOURCE, "-o", "a")
    run_until(timer, lambda: report(timer)["misses"]["samples"], "./a", "inlined")
    assert "contexts" not in report(timer)
    assert "Calling contexts" not in timer.run("cobra-opt", "report", "cobra-profile").stdout
