"""-fcobra-include and -fcobra-exclude choose what is counted."""

import pytest
from plugin_checks import CODE, Feedback, train

INCLUDE = f"-I{CODE}"
SOURCES = ["src/main.c", "src/lib/words.c"]
ENTRIES = {"main": 1, "parse_one": 100, "parse_two": 100, "from_header": 100, "split": 200}


@pytest.fixture
def project(ws):
    ws.write("src/inline.h", "static NOINLINE void from_header(int i) { if (i < 30) third(); }")
    ws.write("src/lib/words.c", "int words; void split(int i) { words += i; }")
    ws.write(
        "src/main.c",
        """
        #include "effects.h"
        #include "inline.h"
        void split(int);
        static void small(int i) { if (i < 10) first(); }
        NOINLINE void parse_one(int i) { small(i); split(i); }
        NOINLINE void parse_two(int i) { if (i < 20) second(); split(i); }
        int main(void) {
            for (int i = 0; i < 100; i++)
                parse_one(i), parse_two(i), from_header(i);
        }
        """,
    )
    return ws


def counted(ws, *flags):
    train(ws, "-O2", INCLUDE, *flags, *SOURCES)
    return {f["name"]: f["entries"] for f in ws.functions() if f["name"] in [*ENTRIES, "small"]}


@pytest.mark.parametrize(
    "flags, names",
    [
        ("include=parse_one", "parse_one"),
        ("include=parse_*", "parse_one parse_two"),
        ("include=main include=split", "main split"),
        ("include=words.c", "split"),
        ("include=src/lib/*", "split"),
        ("include=*.h", "from_header"),
        ("include=parse_* exclude=*two", "parse_one"),
        ("exclude=parse_???", "main from_header split"),
        ("exclude=lib/words.c exclude=inline.h", "main parse_one parse_two"),
        ("exclude=main.c", "split"),
        ("exclude=parse exclude=ords.c", " ".join(ENTRIES)),
    ],
)
def test_globs_choose_functions_and_files(project, flags, names):
    entries = counted(project, *(f"-fcobra-{flag}" for flag in flags.split()))
    entries.pop("small", None)
    assert entries == {name: ENTRIES[name] for name in names.split()}


def test_a_glob_for_functions_ignores_the_folders_above_the_project(ws):
    ws.write("parse_tools/app/main.c", "int main(void) {}")
    ws.run("cobra-cc", "-fcobra-generate", "-fcobra-exclude=parse_*", "main.c",
           cwd="parse_tools/app")
    ws.run("parse_tools/app/a.out")
    assert ws.entries("main") == 1


def test_an_included_small_function_is_counted_though_it_would_be_inlined(project):
    assert counted(project, "-fcobra-include=small") == {"small": 100}
    assert project.path_counts("small") == [90, 10]


def test_an_excluded_small_function_adds_no_paths_to_its_caller(project):
    assert counted(project, "-fcobra-exclude=small") == ENTRIES
    assert project.path_counts("parse_one") == [100]


@pytest.mark.parametrize("glob", ["text::Parser::next", "text::*", "*::next(int)", "_ZN4text*"])
def test_a_cxx_function_is_chosen_by_any_of_its_names(ws, glob):
    ws.write(
        "parser.cc",
        """
        namespace text { struct Parser { static int next(int); }; }
        int text::Parser::next(int i) { return i - 1; }
        int main(int argc, char **) { return text::Parser::next(argc); }
        """,
    )
    train(ws, "-O2", f"-fcobra-include={glob}", "parser.cc")
    assert [function["name"] for function in ws.functions()] == ["text::Parser::next(int)"]


@pytest.mark.parametrize("repeated", [False, True], ids=["training-only", "both-builds"])
@pytest.mark.parametrize(
    "flag, kept, calls, left_out",
    [
        ("exclude=small", "parse_two", {"second": 20, "split": 100}, None),
        ("exclude=parse_one", "from_header", {"third": 30}, "parse_one"),
        ("include=parse_two", "parse_two", {"second": 20, "split": 100}, "parse_one"),
        ("exclude=inline.h", "parse_one", {"first": 10, "split": 100}, "from_header"),
        ("include=inline.h", "from_header", {"third": 30}, "parse_two"),
    ],
)
def test_a_filtered_profile_applies_silently(project, flag, kept, calls, left_out, repeated):
    flags = [f"-fcobra-{flag}"]
    counted(project, *flags)
    feedback = Feedback(project, "src/main.c", INCLUDE, *flags * repeated)
    assert feedback.messages == ""
    assert feedback.entries(kept) == 100 and feedback.calls(kept) == calls
    if left_out:
        assert feedback.entries(left_out) is None and "cold" not in feedback.attributes(left_out)


def test_a_feedback_build_can_leave_a_function_out(project):
    counted(project)
    feedback = Feedback(project, "src/main.c", INCLUDE, "-fcobra-exclude=parse_two")
    assert feedback.messages == ""
    assert (feedback.entries("parse_one"), feedback.entries("parse_two")) == (100, None)


def test_a_feedback_build_that_leaves_out_an_inlined_function_is_silent(project):
    counted(project)
    feedback = Feedback(project, "src/main.c", INCLUDE, "-fcobra-exclude=small")
    assert (feedback.messages, feedback.entries("parse_one")) == ("", 100)
