"""cobra-cc, cobra-c++ and `cobra-opt flags`."""

import os
import shlex

import pytest

PROGRAM = """
    volatile int sum;
    __attribute__((noinline)) void step(int i) {
        if (i % 3)
            sum += i;
    }
    int main(void) {
        for (int i = 0; i < 30; i++)
            step(i);
    }
"""
ASSEMBLY = '.section .note.GNU-stack,"",@progbits\n.data\n.globl answer\nanswer: .long 42\n'
GENERATE = "-fcobra-generate"


@pytest.fixture(autouse=True)
def source(ws):
    ws.write("a.c", PROGRAM)


@pytest.fixture
def trained(ws):
    ws.run("cobra-cc", GENERATE, "-O2", "a.c", "-o", "a")
    ws.run("./a")


def jobs(ws, *arguments, compiler="cobra-cc", **options):
    """What clang would run."""
    return ws.run(compiler, "-###", *arguments, **options).stderr


def plugin_options(ws, *arguments, inherited=""):
    words = shlex.split(jobs(ws, "-c", "a.c", *arguments, env={"COBRA_FLAGS": inherited}))
    always = ("-cobra-linked-runtime", "-cobra-monitor=")
    return [word for word in words if word.startswith("-cobra-") and not word.startswith(always)]


def assert_counts(ws, profile="cobra-profile"):
    ws.run("./a")
    assert ws.entries("step", profile) == 30


@pytest.mark.parametrize("wrapper, clang", [("cobra-cc", "clang"), ("cobra-c++", "clang++")])
def test_without_a_flag_a_wrapper_adds_nothing(ws, wrapper, clang):
    ws.write("words", "-DFROM_FILE")
    for arguments in (["-O2", "-g0", "@words", "-c", "a.c"], ["/dev/null", "-lm"]):
        expected = jobs(ws, *arguments, compiler=clang)
        assert jobs(ws, *arguments, env={"COBRA_FLAGS": " "}, compiler=wrapper) == expected


def test_help_describes_our_flags_and_clangs(ws):
    text = ws.run("cobra-cc", "--help").stdout
    assert "-fcobra-use=PROFILE" in text and "-fvisibility=" in text


@pytest.mark.parametrize(
    "flags, complaint",
    [
        ("-fcobra-generat", "unknown flag '-fcobra-generat'"),
        ("-fcobra-generate=", "needs a value"),
        ("-fcobra-use", "needs a value"),
        ("-fcobra-generate -fcobra-use=p", "cannot go together"),
        ("-fcobra-use=p -fcobra-stale=warning", "warn|error|ignore, not 'warning'"),
        ("-fcobra-use=p -fcobra-partial=yes", "takes no value"),
        ("-fcobra-generate -fcobra-adaptive", "cannot go together"),
        ("-fcobra-generate -fcobra-partial", "-fcobra-partial needs -fcobra-use"),
        ("-fcobra-counts-only", "-fcobra-counts-only needs -fcobra-generate"),
        ("-fcobra-exclude=main", "needs -fcobra-generate or -fcobra-use"),
    ],
)
def test_wrong_flags_are_refused_with_the_valid_ones(ws, flags, complaint):
    for arguments, inherited in ((flags.split(), ""), ([], flags)):
        done = ws.run("cobra-cc", "a.c", *arguments, env={"COBRA_FLAGS": inherited}, status=2)
        assert complaint in done.stderr and "-fcobra-generate[=DIR]" in done.stderr
    assert not (ws.path / "a.out").exists()


@pytest.mark.parametrize("inherited", ["-O2", "-fcobra-generate=o'clock"])
def test_a_malformed_variable_is_named(ws, inherited):
    done = ws.run("cobra-cc", "a.c", env={"COBRA_FLAGS": inherited}, status=2)
    assert "COBRA_FLAGS: " in done.stderr


def test_the_variable_takes_quotes_and_expands_nothing(ws):
    inherited = """\t-fcobra-generate="my dir" -fcobra-include=a\\ b -fcobra-exclude='*(~)'\r\n"""
    assert plugin_options(ws, inherited=inherited) == [
        "-cobra-folder=my dir",
        "-cobra-include=a b",
        "-cobra-exclude=*(~)",
    ]


def test_the_command_line_wins_over_the_variable(ws):
    inherited = "-fcobra-use=a.c -fcobra-stale=error -fcobra-exclude=f"
    assert plugin_options(ws, "-fcobra-stale=ignore", "-fcobra-exclude=g", inherited=inherited) == [
        "-cobra-use=a.c",
        "-cobra-exclude=f",
        "-cobra-stale=ignore",
        "-cobra-exclude=g",
    ]
    assert plugin_options(ws, GENERATE, inherited=inherited) == ["-cobra-exclude=f"]
    assert plugin_options(ws, GENERATE, inherited="-fcobra-generate=old") == []


def test_flags_come_from_nested_response_files_as_editors_save_them(ws):
    (ws.path / "inner file").write_bytes(b'\xef\xbb\xbf"-fcobra-generate=my counts"\r\n\r\n')
    ws.write("empty", "")
    ws.write("outer", "-O2 '@inner file' @empty\na.c -o a")
    ws.run("cobra-cc", "-Werror", "@outer")
    assert_counts(ws, "my counts")


def test_a_response_file_may_outgrow_a_command_line(ws):
    ws.write("words", f"-L/{'x' * 4000}\n" * 2000 + "-c a.c -o 'b c.o' -Qunused-arguments")
    ws.run("cobra-cc", GENERATE, "@words")
    ws.run("cobra-cc", GENERATE, "b c.o", "-o", "a")
    assert_counts(ws)


def test_a_response_file_may_be_a_pipe(ws):
    ws.run("cobra-cc", "@/dev/stdin", input="a.c -o a")
    ws.run("./a")


def test_a_response_file_that_includes_itself_is_refused(ws):
    ws.write("loop", "@loop @loop")
    assert "include itself" in ws.run("cobra-cc", "@loop", status=1).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "-x c a.c",
        "-xc -",
        "-x c -- a.c",
        "-static a.c",
        "-g -g0 a.c",
        "a.c data.s -Xlinker -E -I -c",
    ],
)
def test_any_way_to_build_a_program_counts_with_lines_and_no_warning(ws, arguments):
    ws.write("data.s", ASSEMBLY)
    words = ["-Werror", "-o", "a", *arguments.split()]
    assert ws.run("cobra-cc", GENERATE, *words, input=PROGRAM).stderr == ""
    assert_counts(ws)
    assert all(path["lines"] for path in ws.function("step")["paths"])


def test_cxx_is_instrumented_and_links_its_library(ws):
    ws.write("a.cpp", "#include <string>\nstd::string name(99, 'x');\n" + PROGRAM)
    ws.run("cobra-c++", GENERATE, "-Werror", "a.cpp", "-o", "a")
    assert_counts(ws)


def test_partial_links_and_libraries_get_the_runtime_once(ws):
    ws.run("cobra-cc", GENERATE, "-fPIC", "-c", "a.c")
    for partial in ("-r", "-Wl,-O1,-r", "-Xlinker --relocatable"):
        assert "libcobra_rt" not in jobs(ws, GENERATE, *partial.split(), "a.o")
    ws.run("cobra-cc", GENERATE, "-r", "a.o", "-o", "whole.o")
    ws.run("cobra-cc", GENERATE, "-shared", "-Wl,-z,defs", "whole.o", "-o", "liba.so")
    ws.run("cobra-cc", GENERATE, "-L.", "-la", "-Wl,-rpath,$ORIGIN", "-o", "a")
    assert_counts(ws)


def test_a_library_links_as_libtool_does_it(ws):
    start, end = (ws.run("clang", f"-print-file-name=crt{n}S.o").stdout for n in ("begin", "end"))
    inputs = [start.strip(), "a.c", "-lc", end.strip()]
    ws.run("cobra-cc", GENERATE, "-shared", "-fPIC", "-nostdlib", "-Wl,-z,defs", *inputs, "-oa.so")
    ws.run("clang", "./a.so", "-o", "a")
    assert_counts(ws)


@pytest.mark.parametrize("flag", [GENERATE, "-fcobra-use=missing"])
def test_what_makes_no_code_behaves_as_under_clang(ws, flag):
    ws.write("data.s", ASSEMBLY)
    ws.write("data.S", ASSEMBLY)
    ws.write("a.h", "int f(void);")
    for arguments in [
        "",
        "-v",
        "-v -target x86_64-linux-gnu",
        "--version",
        "-dumpmachine",
        "-print-search-dirs",
        "a.c -o",
        "-Werror -E a.c",
        "-Werror -E -dM -",
        "-Werror -fsyntax-only a.c",
        "-Werror -c data.s",
        "-Werror -c data.S",
        "-Werror a.h -o a.pch",
        "-Werror -x c-header a.c -o a.pch",
    ]:
        theirs = ws.run("clang", *arguments.split(), input="", status=None)
        ours = ws.run("cobra-cc", flag, *arguments.split(), input="", status=theirs.returncode)
        assert (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)


@pytest.mark.parametrize(
    "flags, kind",
    [
        ("", "line-tables-only"),
        ("-g", "constructor"),
        ("-gdwarf-4", "constructor"),
        ("-g3 -ggdb0", "line-tables-only"),
        ("-g0 -g", "constructor"),
    ],
)
def test_line_tables_never_replace_fuller_debug_information(ws, flags, kind):
    assert f"-debug-info-kind={kind}" in jobs(ws, GENERATE, "-c", "a.c", *flags.split())


def test_columns_are_left_out_only_of_our_own_line_tables(ws):
    assert "-gno-column-info" in jobs(ws, GENERATE, "-c", "a.c")
    assert "-gno-column-info" not in jobs(ws, GENERATE, "-g", "-c", "a.c")
    assert "column" not in ws.run("cobra-opt", "flags", "--compile", GENERATE).stdout


def test_assembly_gets_no_line_tables(ws):
    ws.write("data.s", ASSEMBLY)
    assert "-debug-info-kind" not in jobs(ws, GENERATE, "-c", "data.s")


def test_use_lists_the_profile_as_a_dependency(ws, trained):
    (ws.path / "cobra-profile").rename(ws.path / "my counts")
    ws.run("cobra-cc", "-fcobra-use=my counts", "-O2", "-Werror", "-MMD", "-c", "a.c")
    assert "my\\ counts" in (ws.path / "a.d").read_text()


@pytest.mark.parametrize("name", ["a#b $c", "a:b", "50%", "a=b", "a;b|c", "it's (new)"])
def test_make_follows_a_profile_of_any_name(ws, trained, name):
    profile = (ws.path / "cobra-profile").rename(ws.path / name)
    ws.write("Makefile", "a.o:\n\tfalse\ninclude a.d\n")
    ws.run("cobra-cc", f"-fcobra-use={name}", "-MD", "-MP", "-c", "a.c")
    ws.run("make", "--question", "a.o")
    later = (ws.path / "a.o").stat().st_mtime + 1
    os.utime(profile, (later, later))
    ws.run("make", "--question", "a.o", status=1)


@pytest.mark.parametrize(
    "mapping, source",
    [
        ("-ffile-prefix-map={}=/src", "{}/lib/a.c"),
        ("-fdebug-prefix-map={}=.", "{}/lib/a.c"),
        ("-fcoverage-prefix-map={}=/src", "lib/a.c"),
        ("-ffile-compilation-dir=.", "lib/a.c"),
    ],
)
def test_a_prefix_map_hides_the_folder_and_reports_find_the_source(ws, mapping, source):
    def compile_in_both(flag):
        objects = set()
        for box in (ws.path / "one", ws.path / "another"):
            ws.write(box / "lib/a.c", PROGRAM)
            ws.run("cobra-cc", "-O2", flag, mapping.format(box), "-c", source.format(box), cwd=box)
            objects.add((box / "a.o").read_bytes())
        assert len(objects) == 1
        return objects.pop()

    compile_in_both("-fcobra-adaptive")
    compile_in_both(GENERATE)
    ws.run("cobra-cc", GENERATE, "one/a.o", "-o", "a")
    assert_counts(ws)
    assert "sum += i" in ws.run("cobra-opt", "report", "../cobra-profile", cwd="another").stdout
    assert b".text.hot" in compile_in_both(f"-fcobra-use={ws.path}/cobra-profile")


@pytest.mark.parametrize(
    "file, symbol",
    [("#1.c", "#step"), (" a #b: 1|.c", "one step:"), ("a\n\\x41\udcff.c", "s" * 5000)],
    ids=["signs", "blanks", "unprintable"],
)
def test_a_selection_names_any_file_and_function(ws, file, symbol):
    ws.write(file, f'void step(int) __asm__("{symbol}");' + PROGRAM)
    ws.run("cobra-cc", GENERATE, file, "-o", "a")
    ws.run("./a")
    ws.write("chosen", ws.run("cobra-opt", "report", "--selection", "cobra-profile").stdout)
    ws.run("cobra-cc", f"{GENERATE}=again", "-fcobra-paths=selected:chosen", file, "-o", "a")
    ws.run("./a")
    counts = [[path["count"] for path in f["paths"]] for f in ws.functions("again")]
    assert [20, 10] in counts


@pytest.mark.parametrize("target", ["--target=aarch64-linux-gnu", "-target riscv64", "-m32"])
def test_a_link_for_another_processor_gets_no_runtime(ws, trained, target):
    flags = ["-fcobra-use=cobra-profile", "a.c", *target.split()]
    assert "libcobra_rt" not in jobs(ws, *flags, status=None)
    assert "libcobra_rt" in jobs(ws, *flags, "-m64", "--target=x86_64-pc-linux-gnu")


@pytest.mark.parametrize(
    "theirs",
    ["-fprofile-generate", "-fcs-profile-generate=d", "-fprofile-instr-generate", "-fprofile-use=p",
     "-fprofile-instr-use=p", "-fprofile-sample-use=p", "-fauto-profile=p"],
)
def test_clangs_own_profiling_is_refused_beside_ours(ws, theirs):
    for ours in (GENERATE, "-fcobra-use=a.c"):
        done = ws.run("cobra-cc", theirs, "-c", "a.c", env={"COBRA_FLAGS": ours}, status=2)
        assert f"{theirs} and {ours.split('=')[0]} cannot go together" in done.stderr


def test_gcov_and_flags_that_profile_nothing_are_accepted(ws):
    flags = ["--coverage", "-fprofile-update=atomic", "-fprofile-generate", "-fno-profile-generate"]
    ws.run("cobra-cc", GENERATE, *flags, "a.c", "-o", "a")
    assert_counts(ws)
    assert list(ws.path.glob("*.gcda"))


@pytest.mark.parametrize(
    "first, second",
    [
        ("-fpch-codegen -xc++-header a.cc -o a.pch", "a.pch"),
        ("-fpch-codegen -xc++-header a.cc -o a.gch", "a.gch"),
        ("-emit-ast a.cc -o a.bin", "-x ast a.bin"),
        ("-emit-ast a.cc", "a.ast"),
        ("--precompile a.cppm", "a.pcm"),
        ("-E a.cc -o a.ii", "a.ii"),
    ],
)
def test_code_from_a_half_compiled_file_is_counted_and_optimised(ws, first, second):
    inline = "inline" if "codegen" in first else ""
    step = 'extern "C" { extern int sum; ' + inline + " void step(int i) { if (i % 3) sum = i; } }"
    ws.write("a.cc", "#include <cobra/cobra.h>\n" + step)
    ws.write("a.cppm", "export module a;\n" + step)
    ws.write("main.c", "int sum; void step(int); int main() { for (int i = 30; i--;) step(i); }")

    def build(flag, *output):
        for words in (first.split(), [*second.split(), *output]):
            assert ws.run("cobra-c++", "-std=c++20", "-O2", flag, *words).stderr == ""

    build(GENERATE, "-c", "-o", "a.o")
    ws.run("cobra-cc", GENERATE, "main.c", "a.o", "-o", "a")
    assert_counts(ws)
    build("-fcobra-use=cobra-profile", "-S", "-emit-llvm", "-o", "a.ll")
    assert '"function_entry_count", i64 30' in (ws.path / "a.ll").read_text()


@pytest.mark.parametrize("c, cxx", [("cobra-cc", "cobra-c++"), ("cobra-clang", "cobra-clang++")])
def test_cmake_finds_the_tools_for_lto(ws, c, cxx):
    ws.write("empty.cc", "")
    ws.write("CMakeLists.txt", """
        cmake_minimum_required(VERSION 3.20)
        project(a C CXX)
        add_library(in_c STATIC a.c)
        add_library(in_cxx STATIC empty.cc)
        add_executable(a empty.cc)
        target_link_libraries(a in_c in_cxx)
    """)
    ws.env["COBRA_FLAGS"] = GENERATE
    ws.run("cmake", "-Bout", "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON", env={"CC": c, "CXX": cxx})
    ws.run("cmake", "--build", "out")
    ws.run("out/a")
    assert ws.entries("step") == 30


def test_a_missing_profile_fails_the_build(ws):
    done = ws.run("cobra-cc", "-fcobra-use=gone", "-c", "a.c", status=1)
    assert "gone: cannot read the profile: No such file" in done.stderr
    assert not (ws.path / "a.o").exists()


def test_an_optimised_program_holds_the_runtime_only_if_it_calls_it(ws, trained):
    ws.run("cobra-cc", "-fcobra-use=cobra-profile", "-O2", "a.c", "-o", "a")
    assert "cobra" not in ws.run("llvm-nm", "a").stdout
    ws.write("b.c", "#include <cobra/cobra.h>\nint main(void) { cobra_reset(); }")
    ws.run("cobra-cc", "-fcobra-use=cobra-profile", "-O2", "b.c", "-o", "b")
    ws.run("./b", env={"COBRA_PROFILE": "unwanted"})
    assert not (ws.path / "unwanted").exists()


def test_printed_flags_suit_every_step_and_win_over_the_variable(ws):
    ws.write("data.s", ASSEMBLY)
    flags = shlex.split(ws.run("cobra-opt", "flags", "--compile", "--link", GENERATE).stdout)
    compile_only = flags[:flags.index("-Xlinker")] + flags[flags.index("-Xlinker") + 2:]
    for step in ("-c data.s", "-E a.c", "-g -c a.c"):
        ws.run("cobra-cc", "-Werror", *step.split(), *compile_only,
               env={"COBRA_FLAGS": "-fcobra-use=missing"})
    ws.run("clang", "-Werror", "a.o", "data.o", "-o", "a", *flags)
    assert_counts(ws)
    assert "DW_TAG_variable" in ws.run("llvm-dwarfdump", "--name=sum", "a").stdout


def test_printed_flags_make_clang_do_what_the_wrapper_does(ws):
    flag = "-fcobra-generate=it's (my) $dir"
    before, after = (
        ws.run("cobra-opt", "flags", step, flag).stdout.strip() for step in ("--compile", "--link")
    )
    ws.run("sh", "-c", f"clang -Werror {before} -c a.c && clang -Werror a.o -o a {after}")
    assert_counts(ws, "it's (my) $dir")
    assert ws.run("cobra-opt", "flags", "--compile").stdout == "\n"
