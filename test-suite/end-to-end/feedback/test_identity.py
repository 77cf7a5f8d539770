"""Counts go to the code that they were taken from, and to no other."""

import shutil

import pytest
from plugin_checks import CODE, COUNT_ERROR, GENERATE, Feedback, compile_with, train

INCLUDE = f"-I{CODE}"

UTIL = """
    #include "effects.h"
    static NOINLINE void helper(int i) { if (i % 10 == 0) first(); }
    void NAME(int times) { for (int i = 0; i < times; i++) helper(i); }
"""


def train_two_utils(ws, root="."):
    """Each util.c is compiled from its own folder."""
    for folder in "ab":
        ws.write(f"{root}/{folder}/util.c", UTIL.replace("NAME", f"run_{folder}"))
        compile_with(ws, GENERATE, "-O2", INCLUDE, "-c", "util.c", cwd=f"{root}/{folder}")
    ws.write("main.c", "void run_a(int), run_b(int); int main(void) { run_a(300); run_b(70); }")
    train(ws, "-O2", "main.c", f"{root}/a/util.o", f"{root}/b/util.o")


def feedback_in(ws, folder, source, *flags):
    use = f"-fcobra-use={ws.path / 'cobra-profile'}"
    return Feedback(ws, source, INCLUDE, *flags, use=use, cwd=folder)


def test_static_functions_of_one_name_stay_apart(ws):
    train_two_utils(ws)
    helpers = [(f["file"], f["entries"]) for f in ws.functions() if f["name"] == "helper"]
    assert sorted((file[-8:], n) for file, n in helpers) == [("a/util.c", 300), ("b/util.c", 70)]
    assert feedback_in(ws, "a", "util.c").entries("helper") == 300
    assert feedback_in(ws, "b", "util.c").entries("helper") == 70


@pytest.mark.parametrize("flags", [[], ["-g"], ["-flto=thin"], ["-flto"]], ids=" ".join)
def test_a_profile_applies_to_a_moved_tree(ws, flags):
    train_two_utils(ws, "project-1.0")
    (ws.path / "elsewhere").mkdir()
    shutil.move(ws.path / "project-1.0", ws.path / "elsewhere/renamed")
    for folder, entries in (("a", 300), ("b", 70)):
        feedback = feedback_in(ws, "elsewhere", f"renamed/{folder}/util.c", *flags)
        assert (feedback.messages, feedback.entries("helper")) == ("", entries)


def test_a_file_at_the_top_of_a_renamed_tree_keeps_its_counts(ws):
    ws.write("old/main.c", (CODE / "weights.c").read_text())
    train(ws, "-O2", INCLUDE, "old/main.c")
    shutil.move(ws.path / "old", ws.path / "new")
    assert feedback_in(ws, "new", "main.c").entries("branches") == 1000


def test_an_untrained_file_takes_nothing_from_its_namesake(ws):
    train_two_utils(ws)
    ws.write("c/util.c", UTIL.replace("NAME", "run_c").replace("i % 10 == 0", "i > 3"))
    feedback = feedback_in(ws, "c", "util.c")
    assert (feedback.messages, feedback.entries("helper")) == ("", None)


def test_a_file_that_takes_the_path_of_another_keeps_its_own_counts(ws):
    train_two_utils(ws)
    shutil.move(ws.path / "a/util.c", ws.path / "b/util.c")
    assert feedback_in(ws, ".", "b/util.c").entries("helper") == 300


def test_another_order_of_objects_adds_to_the_same_profile(ws):
    train_two_utils(ws)
    train(ws, "-O2", "b/util.o", "a/util.o", "main.c")
    assert sorted(f["entries"] for f in ws.functions() if f["name"] == "helper") == [140, 600]
    assert feedback_in(ws, "a", "util.c").entries("helper") == 600


def train_inline(ws, level, bodies):
    """Two files define `shared`. The first calls it 300 times, and the second 70."""
    for name, body in zip("ab", bodies):
        ws.write(f"{name}.h", f'#include "effects.h"\nextern "C" inline {body}\n')
        header = "a.h" if body == bodies[0] else f"{name}.h"
        ws.write(
            f"{name}.cc",
            f"""
            #include "{header}"
            void run_{name}(int times) {{ for (int i = 0; i < times; i++) shared(i); }}
            """,
        )
    ws.write("main.cc", "void run_a(int), run_b(int); int main() { run_a(300); run_b(70); }")
    train(ws, level, INCLUDE, "a.cc", "b.cc", "main.cc")


ONE_BODY = "NOINLINE void shared(int i) { if (i % 10 == 0) first(); }"
OTHER_BODY = "NOINLINE void shared(int i) { if (i & 1) second(); if (i & 2) third(); }"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_an_inline_function_from_many_files_is_one_entry(ws, level):
    train_inline(ws, level, [ONE_BODY, ONE_BODY])
    assert (ws.entries("shared"), ws.path_counts("shared")) == (370, [333, 37])
    for source in ("a.cc", "b.cc"):
        feedback = Feedback(ws, source, INCLUDE, level)
        assert (feedback.messages, feedback.calls("shared")) == ("", {"first": 37})


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_two_bodies_under_one_name_are_never_mixed(ws, level):
    train_inline(ws, level, [ONE_BODY, OTHER_BODY])
    assert ws.path_counts("shared") == [333, 37]
    assert not Feedback(ws, "b.cc", INCLUDE, level).entries("shared")
    train(ws, level, INCLUDE, "b.cc", "a.cc", "main.cc")
    assert Feedback(ws, "a.cc", INCLUDE, level).calls("shared") == {"first": 37}
    calls = Feedback(ws, "b.cc", INCLUDE, level).calls("shared")
    assert calls == pytest.approx({"second": 185, "third": 184}, rel=COUNT_ERROR)


@pytest.mark.parametrize("probe", ["conftest.c", "TryCompile-x1/src.c", "probe/main.c", "new.c"])
def test_an_unknown_file_is_silent_and_unannotated_even_with_a_main(ws, probe):
    ws.write("main.c", (CODE / "weights.c").read_text())
    train(ws, "-O2", INCLUDE, "main.c")
    ws.write(probe, "int main(void) { return 0; }")
    feedback = Feedback(ws, probe, "-fcobra-stale=error")
    assert feedback.messages == ""
    assert "!prof" not in feedback.ir and "ProfileSummary" not in feedback.ir


def test_a_configure_probe_takes_nothing_from_one_that_ran_in_training(ws):
    ws.write("conftest.c", "int main(int argc, char **argv) { return argc > 1; }")
    train(ws, "-O2", "conftest.c")
    ws.write("conftest.c", "int main(void) { return 0; }")
    feedback = Feedback(ws, "conftest.c", "-fcobra-stale=error")
    assert (feedback.messages, feedback.entries("main")) == ("", None)


PART = """
    #include "effects.h"
    static NOINLINE void inner_NAME(int i) { if (i % 3) first(); }
    NOINLINE void unused_NAME(void) { second(); }
    void run_NAME(int i) { if (i & 1) third(); inner_NAME(i); }
"""
RUNS = {"a": 100, "b": 200, "c": 300, "d": 400}


def batch(ws, name, parts):
    ws.write(name, "".join(f'#include "{part}.c"\n' for part in parts))
    return name


def train_parts(ws, *batches, part=PART):
    """A batch of one part is compiled as itself."""
    for name in RUNS:
        ws.write(f"{name}.c", part.replace("NAME", name))
    calls = (f"void run_{name}(int); for (int i = 0; i < {n}; i++) run_{name}(i);"
             for name, n in RUNS.items())
    ws.write("main.c", f"int main(void) {{ {' '.join(calls)} }}")
    files = [batch(ws, f"unity_{number}.c", parts) if len(parts) > 1 else f"{parts}.c"
             for number, parts in enumerate(batches)]
    train(ws, "-O2", INCLUDE, "main.c", *files)


@pytest.mark.parametrize("trained", [["ab", "cd"], "abcd"], ids=["in batches", "file by file"])
def test_functions_keep_their_counts_in_any_batch(ws, trained):
    train_parts(ws, *trained)
    for source, parts in (("unity_1.c", "bc"), ("unity_7.c", "ad"), ("b.c", "b")):
        feedback = feedback_in(ws, ".", batch(ws, source, parts) if len(parts) > 1 else source)
        assert feedback.messages == ""
        for name in parts:
            counts = [feedback.entries(f"{stem}_{name}") for stem in ("run", "inner", "unused")]
            assert counts == [RUNS[name], RUNS[name], 0]


@pytest.mark.parametrize("debug", ["-g0", "-g"])
def test_a_static_function_follows_its_source_file_into_another_batch(ws, debug):
    """Each batch had a `helper`, and all have one body."""
    part = PART.replace("inner_NAME", "helper")
    for name in "ac":
        ws.write(f"{name}_.c", f"void filler_{name}(void) {{}}")
    train_parts(ws, "a", ["b", "a_"], "c", ["d", "c_"], part=part)
    feedback = feedback_in(ws, ".", batch(ws, "unity_3.c", ["b", "c_"]), debug)
    assert (feedback.messages, feedback.entries("helper")) == ("", RUNS["b"])


def test_a_renamed_file_keeps_its_counts_and_tells_of_an_edit(ws):
    train_parts(ws, *"abcd")
    ws.write("new.c", PART.replace("NAME", "b").replace("third();", "{ third(); second(); }"))
    feedback = feedback_in(ws, ".", "new.c")
    assert "changed since training (run_b)" in feedback.messages
    assert (feedback.entries("run_b"), feedback.entries("inner_b")) == (200, 200)


TOOL = """
    #include "effects.h"
    LINKAGE NOINLINE void copied(int i) { if (i % 3) first(); }
    LINKAGE NOINLINE void process(int i) { BODY; copied(i); }
    int main(int argc, char **argv) { for (int i = 0; i < 90; i++) process(i + argc); }
"""


@pytest.mark.parametrize("linkage", ["", "static"])
def test_main_follows_its_program_and_no_other(ws, linkage):
    tool = TOOL.replace("LINKAGE", linkage)
    for name in ("tool.c", "renamed.c"):
        ws.write(name, tool.replace("BODY", "if (i & 1) second()"))
    ws.write("other.c", tool.replace("BODY", "while (i++ < 5) third()"))
    train(ws, "-O2", INCLUDE, "tool.c")
    renamed, other = feedback_in(ws, ".", "renamed.c"), feedback_in(ws, ".", "other.c")
    assert [renamed.entries(name) for name in ("main", "process", "copied")] == [1, 90, 90]
    assert (other.messages, other.entries("main"), other.entries("process")) == ("", None, None)
    assert other.entries("copied") == (None if linkage else 90)


def test_a_new_file_takes_nothing_through_a_header(ws):
    ws.write("common.h", UTIL.replace("void NAME", "static NOINLINE void loop"))
    ws.write("main.c", '#include "common.h"\nint main(int n, char **v) { loop(n * 9); }')
    ws.write("new.c", '#include "common.h"\nvoid fresh(int n) { loop(n); }')
    train(ws, "-O2", INCLUDE, "main.c")
    assert "!prof" not in feedback_in(ws, ".", "new.c").ir


def test_nothing_moves_from_or_to_a_configure_probe(ws):
    probe = TOOL.replace("LINKAGE", "").replace("BODY", "second()")
    for trained, built in (("conftest.c", "tool.c"), ("tool.c", "conftest.c")):
        shutil.rmtree(ws.path / "cobra-profile", ignore_errors=True)
        ws.write(trained, probe)
        train(ws, "-O2", INCLUDE, trained)
        assert "!prof" not in feedback_in(ws, ".", ws.write(built, probe)).ir
