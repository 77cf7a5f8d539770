"""-fcobra-sampled keeps a program's behaviour, and estimates its counts."""

import json

import pytest
from plugin_checks import CODE, GENERATE, USE, Feedback, compile_with, train
from workspace import CASES, VERIFY

SAMPLED = ("-fcobra-sampled", "-fcobra-counts-only")
ROUNDS = 30_000_000
TRUE_ENTRIES = {
    "choose": ROUNDS,
    "rare": ROUNDS / 8,
    "common": ROUNDS * 7 / 8,
    "leaves": 2**25 - 1,
    "step": ROUNDS,
    "by_value": ROUNDS,
    "by_list": ROUNDS,
}
# Few bursts fall in each part of so short a run.
TOLERANCE = 0.2


def plain_output(ws, *words):
    compile_with(ws, *words, "-o", "plain")
    return ws.run("./plain").stdout


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -flto=thin -fuse-ld=lld"])
def test_estimates_are_near_the_true_counts(ws, flags):
    words = [*flags.split(), CODE / "bursts.c"]
    assert train(ws, *SAMPLED, *words) == plain_output(ws, *words)
    entries = {function["name"]: function["entries"] for function in ws.functions()}
    estimates = {name: entries.get(name, 0) for name in TRUE_ENTRIES}
    assert estimates == pytest.approx(TRUE_ENTRIES, rel=TOLERANCE)


def test_paths_keep_their_lines_and_are_called_estimates(ws):
    train(ws, *SAMPLED, "-O2", CASES / "correlated.c", arguments=["together", "4"])
    paths = {tuple(path["lines"]): path["count"] for path in ws.function("route")["paths"]}
    expected = {(18, 19, 20, 21, 22): 8_000_000, (18, 20, 21): 8_000_000}
    assert paths == pytest.approx(expected, rel=2 * TOLERANCE)
    assert json.loads(ws.run("cobra-opt", "report", "--json", "cobra-profile").stdout)["estimated"]
    assert "estimate" in ws.run("cobra-opt", "report", "cobra-profile").stdout


def test_a_sampled_profile_feeds_a_build(ws):
    expected = train(ws, *SAMPLED, "-O2", CODE / "bursts.c")
    feedback = Feedback(ws, CODE / "bursts.c")
    calls = feedback.calls("choose")
    assert feedback.messages == ""
    assert calls["common"] / calls["rare"] == pytest.approx(7, rel=TOLERANCE)
    assert plain_output(ws, "-O2", USE, CODE / "bursts.c") == expected


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(
    "name",
    ["exceptions.cc", "longjmp.c", "computed_goto.c", "asm_goto.c", "irreducible.c", "musttail.c",
     "coroutines.cc", "vfork.c"],
)
def test_any_code_keeps_its_behaviour(ws, name, level):
    words = [level, f"-I{CODE}", CODE / name]
    assert train(ws, *SAMPLED, *words) == plain_output(ws, *words)


def test_tail_calls_stay_tail_calls(ws):
    words = ["-O2", f"-I{CODE}", CODE / "tail_calls.c"]
    assert train(ws, *SAMPLED, *words) == plain_output(ws, *words)


def test_a_recursion_that_adds_up_its_results_is_valid_code(ws):
    source = ws.write("tree.c", """
        #include <stdio.h>
        struct node { struct node *left, *right; int size; };
        __attribute__((noinline)) int total(const struct node *at, int is_deep) {
            int size = 0;
            if (at) {
                size = at->size;
                if (is_deep & 1)
                    size += total(at->left, is_deep) + total(at->right, is_deep);
            }
            return size;
        }
        struct node leaf = {0, 0, 3}, root = {&leaf, &leaf, 1};
        int main(int count, char **words) {
            long sum = 0;
            for (int i = 0; i < 100000; i++)
                sum += total(&root, i + count);
            printf("%ld\\n", sum);
        }
    """)
    assert train(ws, *SAMPLED, *VERIFY, "-O2", source) == "400000\n"


STEPS = """
    #include <pthread.h>
    #include <unistd.h>
    volatile int sink;
    #define STEP(name) __attribute__((noinline)) void name(int i) { sink += i; }
    STEP(parse) STEP(compute) STEP(reply)
    void *serve(void *size) {
        for (long i = 0; i < (long)size; i++) parse(i);
        for (long i = 0; i < (long)size; i++) compute(i);
        for (long i = 0; i < (long)size; i++) reply(i);
        return 0;
    }
    int main(void) { %s }
"""


@pytest.mark.parametrize(
    "main, calls",
    [
        ("for (int i = 0; i < 1000; i++) serve((void *)20000), usleep(2000);", 20_000_000),
        (
            "for (int i = 0; i < 4000; i++) { pthread_t t;"
            " pthread_create(&t, 0, serve, (void *)8); pthread_join(t, 0); }",
            32_000,
        ),
    ],
    ids=["sleeping-server", "short-threads"],
)
def test_every_part_of_a_request_has_the_same_chance(ws, main, calls):
    train(ws, *SAMPLED, "-O2", ws.write("server.c", STEPS % main))
    estimates = [ws.entries(name) for name in ("parse", "compute", "reply")]
    assert estimates == pytest.approx([calls] * 3, rel=2 * TOLERANCE)


def test_a_function_that_cannot_be_copied_is_built_and_not_called_cold(ws):
    text = """
        __attribute__((noinline)) void marked(void) { __asm__ volatile("1: only_once : nop"); }
        int main(void) { for (int i = 0; i < 1000000; i++) marked(); }
    """
    source = ws.write("marked.c", text)
    train(ws, *SAMPLED, "-O2", source)
    assert Feedback(ws, source).entries("marked") is None


def test_a_function_that_a_wrapper_hides_keeps_its_own_body(ws):
    library = ws.write("next.c", "int next(int i) { return i + 1; }")
    wrapper = """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        static int (*hidden)(int);
        int next(int i) { return hidden(i) + 1; }
        int main(void) {
            hidden = dlsym(RTLD_NEXT, "next");
            for (int i = 0; i < 1000000; i++)
                if (next(i) != i + 2) return 1;
        }
    """
    compile_with(ws, "-O2", GENERATE, *SAMPLED, "-shared", "-fPIC", library, "-o", "n.so")
    compile_with(ws, "-rdynamic", ws.write("main.c", wrapper), "./n.so", "-o", "app")
    ws.run("./app")
    assert ws.entries("next") == pytest.approx(1_000_000, rel=2 * TOLERANCE)


LONG_CALLS = """
    #include <stdio.h>
    volatile unsigned sink;
    __attribute__((noinline)) void quick(long count) {
        for (long i = 0; i < count; i++) {
            while (++sink % 2) {}
            sink += 3;
        }
    }
    __attribute__((noinline)) void interpret(const char *code, long count) {
        static const void *const labels[] = {&&add, &&repeat};
        const char *next = code;
        goto *labels[*next++];
    add:
        sink += 5;
        goto *labels[*next++];
    repeat:
        if (!--count) return;
        next = code;
        goto *labels[*next++];
    }
    int main(int argc, char **argv) {
        quick(argc * 30000000L);
        interpret((char[]){0, argc}, argc * 30000000L);
        printf("%u\\n", sink);
    }
"""


def test_a_function_that_runs_once_is_sampled_in_its_loop(ws):
    source = ws.write("long.c", LONG_CALLS)
    assert train(ws, *SAMPLED, "-O2", source) == plain_output(ws, "-O2", source)
    for name, text in [("quick", "sink += 3"), ("interpret", "sink += 5")]:
        line = source.read_text().partition(text)[0].count("\n") + 1
        runs = sum(path["count"] for path in ws.function(name)["paths"] if line in path["lines"])
        assert runs == pytest.approx(ROUNDS, rel=2 * TOLERANCE)


def test_a_program_and_a_library_of_the_same_code_both_count(ws):
    ws.write("work.c", """
        static volatile int sink;
        __attribute__((visibility("protected"))) void work(int n) { sink = n; }
    """)
    ws.write("main.c", f"""
        #include <dlfcn.h>
        #include <pthread.h>
        void work(int);
        static void *repeat(void *function) {{
            for (int i = 0; i < {ROUNDS}; i++) ((void (*)(int))function)(i);
            return 0;
        }}
        int main(void) {{
            repeat(work);
            repeat(dlsym(dlopen("./libwork.so", RTLD_NOW), "work"));
            pthread_t later;
            return pthread_create(&later, 0, repeat, work) || pthread_join(later, 0);
        }}
    """)
    compile_with(ws, GENERATE, *SAMPLED, "-O2", "-fPIC", "-shared", "work.c", "-o", "libwork.so")
    compile_with(ws, "-c", "main.c")
    train(ws, *SAMPLED, "-O2", "main.o", "work.c", "-pthread")
    runs = sum(path["count"] for path in ws.function("work")["paths"])
    assert runs == pytest.approx(3 * ROUNDS, rel=TOLERANCE)
