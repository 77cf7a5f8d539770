"""-fcobra-memory, from the compiler to the report."""

import json
import os
import signal
import struct

import pytest
from workspace import CASES, TEST_SUITE, VERIFY

COUNTING = ["-O2", "-fcobra-generate", "-fcobra-counts-only"]
MODEL = [*COUNTING, "-fcobra-memory"]
CELL = struct.Struct("<IIQQQ")  # as large as the file's header
CACHE_SIZE_FACT = 18

HANDOVER = """
    #include <pthread.h>
    _Alignas(64) volatile long lines[1 << 13];
    void *consume(void *sum) {
        for (int i = 0; i < 1 << 13; i++)
            *(long *)sum += lines[i]; /* MISSES HERE */
        return 0;
    }
    int main(void) {
        for (int round = 0; round < 100; round++) {
            for (int i = 0; i < 1 << 13; i++)
                lines[i] = i; /* PRODUCED HERE */
            pthread_t thread;
            long sum = 0;
            pthread_create(&thread, 0, consume, &sum);
            pthread_join(thread, 0);
        }
    }
"""

WALK = """
    long data[1 << 19];
    long walk(int rounds) {
        long sum = 0;
        while (rounds--)
            for (volatile long *at = data; at < data + (1 << 19); at += 32)
                sum += *at;
        return sum;
    }
"""


def report(ws, profile="cobra-profile"):
    return json.loads(ws.run("cobra-opt", "report", "--json", profile).stdout)


def marked_line(source, mark="MISSES HERE"):
    return next(n for n, line in enumerate(source.read_text().splitlines(), 1) if mark in line)


def memory_files(ws):
    return sorted((ws.path / "cobra-profile").glob("*.memory"))


def pretend_cache_size(ws, size):
    """So that small inputs miss, whatever machine this is."""
    (path,) = memory_files(ws)
    data = bytearray(path.read_bytes())
    free = [cell[0] for cell in CELL.iter_unpack(data)].index(0)
    CELL.pack_into(data, free * CELL.size, CACHE_SIZE_FACT, 0, 0, size, 100)
    path.write_bytes(data)


def on_one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def build_sharing(ws):
    source = CASES / "sharing.c"
    ws.run("cobra-cc", *MODEL, source, "-pthread", "-o", "app")
    return source


@pytest.mark.parametrize("confine", [None, on_one_core])
def test_packed_counters_share_falsely(ws, confine):
    line = marked_line(build_sharing(ws))
    assert ws.run("./app", "packed", preexec_fn=confine).stdout == "60000000\n"
    found = report(ws)
    top = found["misses"]["sites"][0]
    assert (found["misses"]["source"], top["line"], top["kind"]) == ("model", line, "false-sharing")
    sharing = found["memory_model"]["accesses"][0]["sharing"]
    assert sharing["with"][0]["line"] == line
    assert {(pair["from"], pair["to"]) for pair in sharing["threads"]} == {(0, 1), (1, 0)}
    text = ws.run("cobra-opt", "report", "cobra-profile").stdout
    assert "Modelled" in text and "false sharing" in text and "thread 0 to thread 1" in text


def test_padded_counters_share_nothing(ws):
    build_sharing(ws)
    ws.run("./app", "padded")
    found = report(ws)
    assert not [site for site in found["misses"]["sites"] if "sharing" in site["kind"]]
    (access,) = found["memory_model"]["accesses"]
    assert "sharing" not in access
    assert access["executions"] == pytest.approx(60000000, rel=0.05)


def test_a_buffer_that_is_handed_over_is_shared_truly(ws):
    """The last bytes written are not the first that are read."""
    source = ws.write("app.c", HANDOVER)
    ws.run("cobra-cc", *MODEL, source, "-pthread", "-o", "app")
    ws.run("./app")
    found = report(ws)
    assert {site["kind"] for site in found["misses"]["sites"][:2]} == {"true-sharing"}
    (sharing,) = [
        access["sharing"]
        for access in found["memory_model"]["accesses"]
        if access["line"] == marked_line(source) and "sharing" in access
    ]
    assert sharing["true"] > 10 * sharing["false"]
    assert sharing["with"][0]["line"] == marked_line(source, "PRODUCED HERE")


@pytest.mark.parametrize(
    "name, arguments", [("hash_probe.c", [1, 20, 2]), ("graph_relax.c", [1, 18, 4])]
)
def test_the_marked_line_misses_most(ws, name, arguments):
    ws.run("cobra-cc", *MODEL, CASES / name, "-o", "app")
    ws.run("./app", *arguments)
    pretend_cache_size(ws, 2 << 20)
    top = report(ws)["misses"]["sites"][0]
    assert (top["line"], top["kind"]) == (marked_line(CASES / name), "capacity")


@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-flto=thin", "-fuse-ld=lld"], ["-O2"]])
def test_results_and_counts_are_unchanged(ws, flags):
    seen = []
    for name, build in ("counted", COUNTING), ("modelled", MODEL):
        ws.run("cobra-cc", *build, *flags, CASES / "graph_relax.c", "-o", name)
        printed = ws.run(f"./{name}", 1, 12, env={"COBRA_PROFILE": f"{name}.profile"}).stdout
        seen.append((printed, ws.functions(f"{name}.profile")))
    assert seen[0] == seen[1]
    assert report(ws, "modelled.profile")["memory_model"]["accesses"]
    assert "memory_model" not in report(ws, "counted.profile")


def test_loops_are_still_vectorised(ws):
    ws.write("sum.c", "int sum(int *a, int n) { int s = 0; while (n--) s += *a++; return s; }")
    code = ws.run("cobra-cc", *MODEL, "-S", "-emit-llvm", "sum.c", "-o", "-").stdout
    assert "load <4 x i32>" in code and "__cobra_memory_access" in code


def test_accesses_are_counted_across_calls_and_exceptions(ws):
    ws.write(
        "app.cpp",
        """
        volatile int inner, outer;
        [[gnu::noinline]] void work(int round) {
            for (int i = 0; i < 300; i++)
                inner = i;
            if (round % 2)
                throw round;
        }
        int main() {
            for (int round = 0; round < 4000; round++) {
                try { work(round); } catch (int) {}
                for (int i = 0; i < 100; i++)
                    outer = i;
            }
        }
        """,
    )
    ws.run("cobra-c++", *MODEL, *VERIFY, "app.cpp", "-o", "app")
    ws.run("./app")
    found = {each["line"]: each["executions"] for each in report(ws)["memory_model"]["accesses"]}
    assert found == pytest.approx({4: 1200000, 12: 400000}, rel=0.1)


def test_the_curve_is_that_of_an_exact_cache(ws):
    simulator = TEST_SUITE / "memory" / "exact_lru.c"
    ws.run("clang", "-O2", "-I", TEST_SUITE.parent, "-c", simulator, "-o", "simulator.o")
    ws.run("cobra-cc", *MODEL, "-c", CASES / "graph_relax.c", "-o", "app.o")
    for name, more in ("exact", ["simulator.o"]), ("app", []):
        ws.run("cobra-cc", *MODEL, "app.o", *more, "-o", name)
        ws.run(f"./{name}", 1, 15, 20)
    exact = json.loads((ws.path / "exact-lru.json").read_text())
    assert exact[0] > 0.1 and exact[-1] < 0.01
    assert report(ws)["memory_model"]["miss_ratios"] == pytest.approx(exact, abs=0.02)


def test_a_copy_uses_each_of_its_lines(ws):
    ws.write(
        "app.c",
        """
        char from[3 << 18], to[3 << 18];
        int main(int count, char **words) {
            for (volatile int round = 0; round < 100; round++)
                __builtin_memcpy(to, from, count * sizeof to);
        }
        """,
    )
    ws.run("cobra-cc", *MODEL, "app.c", "-o", "app")
    ws.run("./app")
    model = report(ws)["memory_model"]
    curve = dict(zip(model["sizes"], model["miss_ratios"]))
    assert curve[1 << 20] > 0.95 and curve[2 << 20] < 0.05


def test_sums_survive_fork_dlclose_and_sigkill(ws):
    ws.write("walk.c", WALK)
    ws.write(
        "app.c",
        """
        #include <dlfcn.h>
        #include <signal.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main(void) {
            int child = fork();
            for (int i = 0; i < 5; i++) {
                void *library = dlopen("./walk.so", RTLD_NOW);
                ((long (*)(int))dlsym(library, "walk"))(10);
                dlclose(library);
            }
            if (child)
                wait(0);
            raise(SIGKILL);
        }
        """,
    )
    ws.run("cobra-cc", *MODEL, "-shared", "-fPIC", "walk.c", "-o", "walk.so")
    ws.run("cobra-cc", *MODEL, "app.c", "-o", "app")
    for _ in range(2):
        ws.run("./app", status=-signal.SIGKILL)
    assert len(memory_files(ws)) <= 3  # the program's, and the library's in two processes
    ws.run("cobra-opt", "merge", "-o", "merged", "cobra-profile")
    found = report(ws, "merged")
    assert found["memory_model"] == report(ws)["memory_model"]
    (access,) = found["memory_model"]["accesses"]
    assert access["executions"] == pytest.approx(2 * 2 * 5 * 10 * (1 << 14), rel=0.05)
    assert access["strides"][0]["bytes"] == 256 and access["strides"][0]["share"] > 0.9


def test_a_damaged_file_is_refused(ws):
    ws.write("app.c", WALK + "int main(void) { return walk(1); }")
    ws.run("cobra-cc", *MODEL, "app.c", "-o", "app")
    ws.run("./app")
    (path,) = memory_files(ws)
    whole = path.read_bytes()
    strange = whole[:-CELL.size] + CELL.pack(1, 0, 0, 0, 1)
    for damaged, cause in (whole[:-8], "cut"), (whole + b"x", "size"), (strange, "never keeps"):
        path.write_bytes(damaged)
        message = ws.run("cobra-opt", "report", "cobra-profile", status=1).stderr
        assert path.name in message and cause in message
