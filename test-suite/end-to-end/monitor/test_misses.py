"""The monitor's misses and branch outcomes, on programs whose answers are known."""

import errno
import json
import re
import shutil

import pytest
from enough_work import doubling, run_until, run_until_sampled, sample_count
from perf_data import need_perf_events
from runtime_programs import leaving_main
from workspace import CASES

ARGUMENTS = {"hash_probe": [1, 23, 3], "graph_relax": [1, 22, 8]}

FORBIDDER = """
    #include <linux/filter.h>
    #include <linux/seccomp.h>
    #include <stdlib.h>
    #include <sys/prctl.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    int main(int argc, char **argv) {
        struct sock_filter rules[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | atoi(argv[1])),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
        struct sock_fprog filter = {4, rules};
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) || execvp(argv[2], argv + 2);
    }
"""


@pytest.fixture
def timer(ws):
    """A workspace that samples the clock alone, even where there is a PMU."""
    need_perf_events()
    ws.env["COBRA_EVENTS"] = "cpu-clock"
    return ws


def build(ws, source, *flags, output="a"):
    ws.run("cobra-cc", "-O2", "-fcobra-generate", source, *flags, "-o", output)


def report(ws, *options):
    return json.loads(ws.run("cobra-opt", "report", "--json", *options, "cobra-profile").stdout)


def assert_top_site_is_marked(ws, case, *options):
    misses = report(ws, *options)["misses"]
    top = misses["sites"][0]
    assert misses["source"] == "timer" and top["file"].endswith(f"{case}.c")
    assert "MISSES HERE" in (CASES / f"{case}.c").read_text().splitlines()[top["line"] - 1]
    return top


@pytest.mark.parametrize(
    "case, flags",
    [
        ("hash_probe", ""),
        ("graph_relax", ""),
        ("hash_probe", "-g -gdwarf-4 -gz=zlib -no-pie"),
        ("hash_probe", "-g -gdwarf64 -flto=thin -fuse-ld=lld -Wl,--compress-debug-sections=zstd"),
        ("graph_relax", "-static -ffunction-sections -Wl,--gc-sections"),
    ],
)
def test_the_top_site_is_the_marked_line(timer, case, flags):
    build(timer, CASES / f"{case}.c", *flags.split())
    run_until_sampled(timer, "./a", *ARGUMENTS[case])
    assert assert_top_site_is_marked(timer, case)["kind"] == "capacity"


def test_a_library_that_is_loaded_after_the_main_thread_has_left_is_traced(timer):
    build(timer, CASES / "hash_probe.c", "-shared", "-fPIC", "-Dmain=work", output="libwork.so")
    timer.write("host.c", """
        #include <dlfcn.h>
        int main(int argc, char **argv) {
            int (*work)(int, char **) = dlsym(dlopen("./libwork.so", RTLD_NOW), "work");
            work(argc, argv);
            return 0;
        }
    """)
    timer.run("clang", "host.c", *leaving_main(), "-o", "a")
    run_until_sampled(timer, "./a", *ARGUMENTS["hash_probe"])
    assert_top_site_is_marked(timer, "hash_probe")


@pytest.mark.parametrize("case", ARGUMENTS)
def test_a_library_is_traced_even_if_it_is_replaced_during_the_run(timer, case):
    build(timer, CASES / f"{case}.c", "-shared", "-fPIC", "-Dmain=work", output="original.so")
    timer.write("host.c", """
        #include <dlfcn.h>
        #include <stdio.h>
        #include <stdlib.h>
        int main(int argc, char **argv) {
            int (*work)(int, char **) = dlsym(dlopen("./libwork.so", RTLD_NOW), "work");
            system("cobra-opt report cobra-profile"); /* waits until the monitor has looked */
            rename("junk", "libwork.so");
            work(argc, argv);
        }
    """)
    timer.run("clang", "host.c", "-o", "a")
    script = 'cp original.so libwork.so; cp host.c junk; exec ./a "$@"'
    run_until_sampled(timer, "sh", "-c", script, "sh", *ARGUMENTS[case])
    assert_top_site_is_marked(timer, case)


def test_a_program_that_was_deleted_before_it_started_is_traced(timer):
    build(timer, CASES / "hash_probe.c")
    run_until_sampled(timer, "sh", "-c", "cp a b; exec 3< b; rm b; exec /proc/self/fd/3 1 23 3")
    assert_top_site_is_marked(timer, "hash_probe")


def test_stripped_code_has_samples_but_no_sites(timer):
    build(timer, CASES / "hash_probe.c", "-s")
    run_until_sampled(timer, "./a", 1, 22, 2)
    assert not report(timer)["misses"]["sites"]


def test_a_graph_that_fits_the_cache_has_no_site(timer):
    build(timer, CASES / "graph_relax.c")
    run_until_sampled(timer, "./a", 1, 8, 100000)
    assert not report(timer)["misses"]["sites"]


def test_a_load_misses_in_its_own_phase_and_not_where_it_feeds_a_division(timer):
    build(timer, CASES / "phased.c")
    for batches in doubling(1000):
        truth = timer.run("./a", "bc", batches).stderr.split()
        lengths = [int(end) - int(start) for start, end in (truth[1:3], truth[4:6])]
        if min(lengths) >= 150 and sample_count(timer) >= 400:
            break
        shutil.rmtree(timer.path / "cobra-profile")
    timeline = report(timer)["timeline"]

    def phase_during(start, end):
        def overlap(span):
            return min(span["end_ms"], int(end)) - max(span["start_ms"], int(start))
        return max(timeline, key=overlap)["phase"]

    top = assert_top_site_is_marked(timer, "phased", "--phase", phase_during(*truth[4:6]))
    assert top["share"] > 0.5
    in_cache = report(timer, "--phase", phase_during(*truth[1:3]))["misses"]["sites"]
    assert not [site for site in in_cache if site["line"] == top["line"]]


def test_the_timer_does_not_guess_why_an_atomic_access_is_slow(timer):
    build(timer, CASES / "sharing.c", "-pthread")
    run_until_sampled(timer, "./a", "packed")
    assert {site["kind"] for site in report(timer)["misses"]["sites"]} <= {"unknown"}


def test_a_named_event_is_sampled_and_an_unknown_one_gets_one_warning(timer):
    timer.write("a.c", """
        #include <sys/mman.h>
        __attribute__((noinline)) void touch(volatile char *page) { *page = 1; }
        int main(void) {
            char *page = mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            for (int i = 0; i < 50000; i++)
                touch(page), madvise(page, 1, MADV_DONTNEED);
        }
    """)
    build(timer, "a.c")
    timer.env["COBRA_EVENTS"] = "bogus,page-faults:period=16,bogus"
    done = run_until_sampled(timer, "./a")
    assert len(done.stderr.splitlines()) == 1 and "'bogus'" in done.stderr
    misses = report(timer)["misses"]
    assert misses["source"] == "pmu"
    assert misses["sites"][0]["function"] == "touch"


def test_a_coin_toss_is_told_from_a_pattern(timer):
    timer.write("a.c", """
        #include <time.h>
        volatile long sink;
        #define KEEP __attribute__((weak))
        KEEP void tossed(long x) { if (x) sink++; }
        KEEP void periodic(long x) { if (x) sink++; }
        KEEP long tossed_select(unsigned long x, long a, long b) { return x < 1UL << 63 ? a : b; }
        KEEP long periodic_select(long x, long a, long b) { return x ? a : b; }
        int main(void) {
            unsigned long state = 1;
            for (long i = 0; i % 1000000 || clock() < CLOCKS_PER_SEC / 2; i++) {
                state = state * 6364136223846793005 + 1442695040888963407;
                tossed(state >> 63), periodic(i & 2);
                sink = tossed_select(state, i, 0) + periodic_select(i & 4, i, 0);
            }
        }
    """)
    build(timer, "a.c")
    if "no hardware watchpoints" in timer.run("cobra-opt", "doctor").stdout:
        pytest.skip("there are no hardware watchpoints")

    def rates():
        text = timer.run("cobra-opt", "report", "cobra-profile").stdout
        found = re.findall(r"([\d.]+)%  the (?:branch|select) on line (\d+)", text)
        return {int(line): float(rate) for rate, line in found}

    run_until(timer, lambda: {4, 5, 6, 7} <= rates().keys(), "./a")
    found = rates()
    assert min(found[4], found[6]) > 20 and max(found[5], found[7]) < 5


def test_where_perf_is_forbidden_counting_goes_on_and_doctor_says_why(ws):
    ws.run("clang", ws.write("forbid.c", FORBIDDER), "-o", "forbid")
    build(ws, CASES / "hash_probe.c")
    assert not ws.run("./forbid", errno.EPERM, "./a", 1, 10, 5).stderr
    assert ws.entries("probe") == 5 and report(ws)["misses"]["samples"] == 0
    ws.env["COBRA_MONITOR"] = "gone"
    text = ws.run("./forbid", errno.EACCES, "cobra-opt", "doctor").stdout
    assert "warning  perf events" in text and "perf_event_paranoid=2" in text
    assert "warning  the monitor" in text
