"""What cloning and inlining by the profile could break, and must not."""

import platform
import re
import signal
from pathlib import Path

import pytest
from plugin_checks import USE, Feedback, compile_with, run_three_builds, train
from workspace import CASES, LLVM_MAJOR

HAZARDS = CASES / "hazards"
COUNTING = ["-O2", "-fcobra-counts-only"]
EAGER = ["-Xclang", "-mllvm", "-Xclang", "-cobra-eager"]
LTO = ["-flto=thin", "-fuse-ld=lld"]
with_and_without_lto = pytest.mark.parametrize("lto", [[], LTO], ids=["", "lto"])
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it is about x86-64")
needs_fma = pytest.mark.skipif(
    not {"fma", "bmi2"} <= set(Path("/proc/cpuinfo").read_text().split()),
    reason="the processor lacks FMA or BMI2",
)


def text_size(ws, file):
    return int(ws.run("llvm-size", file).stdout.splitlines()[1].split()[0])


def test_a_restrict_promise_does_not_reach_across_unrolled_iterations(ws):
    source = HAZARDS / "restrict.c"
    expected = train(ws, *COUNTING, "-fcobra-paths=k:4", source)
    done = compile_with(ws, "-O2", USE, "-Rpass=cobra", source, "-o", "rebuilt")
    assert "runs: run: unrolled" in done.stderr
    assert ws.run("./rebuilt").stdout == expected == "26\n"


GATHER = """
    #include <stdio.h>
    static int table[1024], picks[5000];
    static int look_up(int at) {{ {in_callee}; return table[at]; }}
    int (*volatile callback)(int) = look_up;
    __attribute__((noinline)) int gather(int (*get)(int), unsigned divisor, int count) {{
        int sum = 0;
        for (int i = 0; i < count; i++) {{
            sum += table[picks[i] / divisor] + get(i & 63);
            {in_loop};
        }}
        return sum;
    }}
    int main(int argc, char **argv) {{
        for (int i = 0; i < 5000; i++)
            picks[i] = table[i & 1023] = i * 7 & 1023;
        printf("%d\\n", gather(callback, 2 + argc, 5000 - argc));
    }}
"""


@with_and_without_lto
@pytest.mark.parametrize("text", ["{0}: nop", "nop; /* here */ {0}:", ".macro {0}\\n.endm"])
def test_assembly_that_defines_a_name_is_not_cloned(ws, text, lto):
    places = {at: f'__asm__ volatile("{text.format(at)}")' for at in ("in_loop", "in_callee")}
    source = ws.write("gather.c", GATHER.format(**places))
    expected = train(ws, *COUNTING, source)
    compile_with(ws, "-O2", USE, *EAGER, "-fcobra-phases", *lto, source, "-o", "rebuilt")
    assert ws.run("./rebuilt").stdout == expected


def test_assembly_with_labels_of_its_own_is_cloned(ws):
    local = '__asm__ volatile("1: nop; unique%=: nop" ::)'
    source = ws.write("gather.c", GATHER.format(in_loop=local, in_callee=local))
    train(ws, *COUNTING, source)
    assert "copied the loop" in Feedback(ws, source, "-Rpass=cobra").messages


@with_and_without_lto
def test_a_loop_with_a_pragma_is_left_to_llvm(ws, lto):
    source = ws.write("simd.c", """
        double x[4096], weights[4096];
        int columns[4096];
        __attribute__((noinline)) double dot(long count, int divisor) {
            double sum = 0;
        #pragma omp simd reduction(+ : sum)
            for (long i = 0; i < count; i++)
                sum += weights[i] * x[columns[i] / divisor];
            return sum;
        }
        int main(int argc, char **argv) { return dot(4000 + argc, 2 + argc); }
    """)
    flags = ["-O2", "-fopenmp-simd", "-Werror", "-Wl,--fatal-warnings", *lto]
    train(ws, *flags, "-fcobra-counts-only", "-fcobra-paths=k:4", "-fcobra-memory", source)
    done = compile_with(ws, USE, *EAGER, *flags, "-fcobra-phases", "-Rpass=cobra", source)
    assert not re.search(r"remark: \w+: dot: ", done.stderr)


@needs_fma
@with_and_without_lto
def test_inlining_a_callback_changes_no_target_feature(ws, lto):
    fused, _, always, unfused = run_three_builds(ws, "-O2", *lto, HAZARDS / "features.c").split()
    assert fused == always != unfused == "0"


@needs_fma
def test_early_inlining_changes_neither_rounding_nor_frames(ws):
    assert run_three_builds(ws, "-O2", HAZARDS / "late.c") == "0 shallow\n"


@needs_fma
def test_lto_inlines_no_callback_into_a_file_that_fuses(ws):
    ws.write("error.c", """
        static double error(double x) { double square = x * x; return x * x - square; }
        double (*volatile chosen)(double) = error;
    """)
    ws.write("sum.c", """
        extern double (*volatile chosen)(double);
        int main(void) {
            double sum = 0, (*callback)(double) = chosen;
            for (int i = 0; i < 90000; i++)
                sum += callback(i * 0.1);
            return sum != 0;
        }
    """)
    for mode in ("-fcobra-generate", USE):
        compile_with(ws, "-O2", mode, *LTO, "-c", "error.c")
        compile_with(ws, "-O2", mode, *LTO, "-mfma", "sum.c", "error.o", "-o", "app")
        ws.run("./app")


@with_and_without_lto
def test_inlining_keeps_the_tail_calls_of_a_state_machine(ws, lto):
    source = ws.write("machine.c", """
        __attribute__((noinline)) void fill(int *place) { *(volatile int *)place = 1; }
        static int sample(void) { int value; fill(&value); return value; }
        int (*volatile hook)(void) = sample;
        static long done(long left) { return left; }
        static long step(long left);
        long (*volatile next[])(long) = {done, step};
        static long step(long left) { left -= hook(); return next[left > 0](left); }
        int main(void) { return step(5000000); }
    """)
    run_three_builds(ws, "-O2", *lto, source)


def test_guarded_floating_point_work_stays_guarded(ws):
    source = ws.write("guarded.c", """
        #include <fenv.h>
        double rate;
        int is_on[1000];
        static double scale(double x) { return x * (1 / rate); }
        double (*volatile chosen)(double) = scale;
        __attribute__((noinline)) double sum(double (*callback)(double), int count) {
            double total = 0;
            for (int i = 0; i < count; i++)
                if (is_on[i])
                    total += callback(i);
            return total;
        }
        int main(int argc, char **argv) {
            for (int i = 0; argc == 1 && i < 1000; i++)
                is_on[i] = i % 9, rate = 4;
            for (int round = 0; round < 200; round++)
                if (sum(chosen, 990 + argc) < 0)
                    return 2;
            return fetestexcept(FE_DIVBYZERO) != 0;
        }
    """)
    run_three_builds(ws, "-O2", source, "-lm")
    ws.run("./rebuilt", "with the guards off")


def test_a_hot_direct_call_in_a_library_heeds_ld_preload(ws):
    source = ws.write("library.c", """
        volatile int sink;
        #define NINE(x) x x x x x x x x x
        int weigh(int x) { if (x == 70000) { NINE(NINE(sink = x;)) } return x & 1; }
        int main(int argc, char **argv) {
            int sum = 0;
            for (int i = 0; i < 9000 * argc; i++)
                sum += weigh(i);
            return sum == 0;
        }
    """)
    train(ws, *COUNTING, "-fPIC", source)
    assert "@weigh(" in Feedback(ws, source, "-fPIC").definition("main")
    bound = Feedback(ws, source, "-fPIC", "-fno-semantic-interposition")
    assert "@weigh(" not in bound.definition("main")


@with_and_without_lto
def test_inlining_does_not_swell_the_frames_of_a_recursion(ws, lto):
    source = HAZARDS / "recursion.c"
    compile_with(ws, "-O2", source, "-o", "plain")
    train(ws, *COUNTING, source)
    compile_with(ws, "-O2", USE, *lto, source, "-o", "rebuilt")
    assert int(ws.run("./rebuilt").stdout) <= 2 * int(ws.run("./plain").stdout)


@pytest.mark.parametrize("tail", ["", "__attribute__((musttail))"])
@pytest.mark.parametrize("style", ["-DBY_TABLE", "-DBY_SWITCH"])
def test_handlers_that_tail_call_each_other_are_not_inlined(ws, style, tail):
    words = ["-O2", style, f"-DTAIL={tail}", HAZARDS / "handlers.c"]
    run_three_builds(ws, *words)
    assert text_size(ws, "rebuilt") < 2 * text_size(ws, "plain")


@with_and_without_lto
@pytest.mark.parametrize("files", [["both.c"], ["loop.c", "callback.c"]], ids=" ".join)
def test_a_callback_of_a_library_heeds_ld_preload(ws, files, lto):
    callback = ws.write("callback.c", "int weigh(int x) { return 1; }\n").read_text()
    loop = ws.write("loop.c", """
        int weigh(int);
        int (*volatile chosen)(int) = weigh;
        int total(int count) {
            int sum = 0, (*callback)(int) = chosen;
            for (int i = 0; i < count; i++)
                sum += callback(i);
            return sum;
        }
    """).read_text()
    ws.write("both.c", callback + loop)
    ws.write("other.c", "int weigh(int x) { return 2; }")
    ws.write("main.c", """
        #include <stdio.h>
        int total(int);
        int main() { printf("%d", total(9000)); }
    """)
    shared = ["-O2", "-fPIC", "-shared"]
    compile_with(ws, *shared, "other.c", "-o", "other.so")
    compile_with(ws, *shared, "-fcobra-generate", *files, "-o", "libown.so")
    compile_with(ws, "main.c", "./libown.so", "-o", "app")
    ws.run("./app")
    done = compile_with(ws, *shared, USE, *lto, "-Rpass=inline", *files, "-o", "libown.so")
    assert ("'weigh' inlined into 'total'" in done.stderr) == (len(files) == 1)
    assert ws.run("./app").stdout == "9000"
    assert ws.run("./app", env={"LD_PRELOAD": "./other.so"}).stdout == "18000"


@on_x86
def test_reciprocals_divide_exactly_and_keep_the_traps(ws):
    source = HAZARDS / "divisions.c"
    expected = train(ws, *COUNTING, "-fcobra-no-values", source)
    done = compile_with(ws, "-O2", USE, "-Rpass=cobra", source, "-o", "rebuilt")
    found = re.findall(r"values: (\w+): divides by the divisor's reciprocal", done.stderr)
    assert set(found) == {"unsigned32", "signed32", "unsigned64", "signed64"}
    assert ws.run("./rebuilt").stdout == expected
    for divisor in ("0", "-1"):
        ws.run("./rebuilt", divisor, status=-signal.SIGFPE)


def test_the_attribute_keeps_the_profile_out_of_a_function_and_its_callees(ws):
    source = ws.write("secret.c", """
        #include <cobra/cobra.h>
        __attribute__((noinline)) static unsigned reduce(unsigned x, unsigned key) {
            return x % key > 5 ? x : key;
        }
        ATTRIBUTE unsigned tag(unsigned key, int count) {
            unsigned sum = 1;
            for (int i = 0; i < count; i++)
                sum = reduce(sum * 31 + i, key) / key;
            return sum;
        }
        int main(int argc, char **argv) { return tag(1000 + argc, 90000) == 7; }
    """)
    train(ws, *COUNTING, "-DATTRIBUTE=COBRA_NO_TRANSFORMS", source)
    kept = Feedback(ws, source, "-DATTRIBUTE=COBRA_NO_TRANSFORMS", *EAGER)
    assert ws.entries("reduce") == 90000
    for function in ("tag", "reduce"):
        assert not re.search("!prof|1001|i128", kept.definition(function))
    unmarked = Feedback(ws, source, "-DATTRIBUTE=", "-fcobra-stale=ignore")
    assert "1001" in unmarked.definition("reduce")


UNTRAINED = """
    static unsigned mix(unsigned a, unsigned b) {
        for (int i = 0; i < 12; i++)
            a = (a ^ a >> (i + 3)) * 3 + b;
        return a;
    }
    unsigned (*keep)(unsigned, unsigned) = mix;
    #define LOOP for (int i = 0; i < count; i++) a[i] = a[i] * 3 + b[i]
    void never(unsigned *a, const unsigned *b, int count) { LOOP; }
    __attribute__((hot)) void marked(unsigned *a, const unsigned *b, int count) { LOOP; }
    void calls(unsigned *a, int count) { for (int i = 0; i < count; i++) a[i] = mix(a[i], i); }
    __attribute__((noinline)) void empty(unsigned *a, const unsigned *b, int count) { LOOP; }
    volatile int sink;
    __attribute__((noinline)) void partly(unsigned *a, const unsigned *b, int count) {
        if (a)
            LOOP;
        sink = count;
    }
    int main(int argc, char **argv) {
        for (int i = 0; i < 3000000; i++)
            partly((unsigned *)argv[argc], 0, i), empty(0, 0, argc - 1);
    }
"""


def test_loops_that_training_missed_are_placed_as_cold_but_built_for_speed(ws):
    source = ws.write("untrained.c", UNTRAINED)
    train(ws, *COUNTING, source)
    built = Feedback(ws, source, "-funroll-loops")
    for function in ("never", "marked", "partly", "empty"):
        assert "x i32>" in built.definition(function), function
    assert "@mix" not in built.definition("calls")
    compile_with(ws, "-O2", USE, "-ffunction-sections", "-c", source, "-o", "untrained.o")
    sections = ws.run("llvm-readelf", "-SW", "untrained.o").stdout
    assert ".text.unlikely.never" in sections and ".text.hot.marked" in sections


def interpreter(handlers, registers):
    names = [f"r{n}" for n in range(registers)]
    cases = "".join(
        f"case {op}: r{op % registers} += r{op * 7 % registers} * {2 * op + 1} ^ {op}; break;\n"
        for op in range(1, handlers)
    )
    return f"""
        __attribute__((noinline)) long run(const unsigned char *code) {{
            unsigned long {", ".join(f"{name} = *code" for name in names)};
            for (;;) switch (*code++ & {handlers - 1}) {{
                {cases}
                case 0: return {" ^ ".join(names)};
            }}
        }}
        int main(void) {{
            static unsigned char code[50001];
            for (int i = 0; i < 50000; i++)
                code[i] = 1 + i * 37 % {handlers - 1};
            return run(code) == 1;
        }}
    """


@on_x86
@pytest.mark.skipif(LLVM_MAJOR == 16, reason="clang 16 copies every dispatch by itself")
@pytest.mark.parametrize(
    "handlers, registers, is_trained, is_threaded",
    [(32, 3, True, True), (32, 3, False, False), (128, 24, True, False)],
)
def test_only_a_hot_dispatch_with_few_live_values_is_copied(
    ws, handlers, registers, is_trained, is_threaded
):
    source = ws.write("vm.c", interpreter(handlers, registers))
    train(ws, *COUNTING, source if is_trained else ws.write("other.c", "int main() {}"))
    assembly = compile_with(ws, "-O2", USE, "-S", source, "-o", "-").stdout
    assert (len(re.findall(r"jmpq\s+\*", assembly)) > handlers // 2) == is_threaded
