"""Code that changed since training is named, and keeps the weights that still hold."""

import shutil

import pytest
from plugin_checks import CODE, USE, Feedback, compile_with, train

INCLUDE = f"-I{CODE}"
SOURCE = "drifting.c"

EDIT_LIMIT = ("i < 900", "i < 900 && i != 5")
EDIT_FLAG = ("if (flag)", "if (flag > 1)")
EDIT_INLINED = ("i % 10 == 0", "i % 10 == 0 || i == 7")


@pytest.fixture
def trained(ws):
    shutil.copy(CODE / SOURCE, ws.path)
    train(ws, "-O2", INCLUDE, SOURCE)
    return ws


def edited(ws, *edits, flags=()):
    text = (CODE / SOURCE).read_text()
    for old, new in edits:
        assert text.count(old) == 1
        text = text.replace(old, new)
    ws.write(SOURCE, text)
    return Feedback(ws, SOURCE, INCLUDE, *flags)


def named(messages):
    """The functions in the one message."""
    (message,) = messages.splitlines()
    assert message.startswith(f"{SOURCE}: warning: ") and "changed since training" in message
    return message.split("(")[1].split(")")[0].split(", ")


def test_one_message_names_every_edited_function(trained):
    assert named(edited(trained, EDIT_LIMIT, EDIT_FLAG).messages) == ["by_flag", "by_limit"]


def test_an_inlined_function_is_named_in_place_of_its_caller(trained):
    assert named(edited(trained, EDIT_INLINED).messages) == ["is_rare"]


def test_the_message_is_not_fatal_under_werror(trained):
    assert named(edited(trained, EDIT_FLAG, flags=["-Wall", "-Werror"]).messages) == ["by_flag"]


def test_stale_error_fails_the_build_and_leaves_no_object(trained):
    edited(trained, EDIT_FLAG)
    done = compile_with(trained, "-O2", USE, "-fcobra-stale=error", INCLUDE, "-c", SOURCE, status=1)
    assert "error" in done.stderr and "by_flag" in done.stderr and SOURCE in done.stderr
    assert not (trained.path / "drifting.o").exists()


def test_stale_ignore_is_silent_and_still_uses_the_profile(trained):
    feedback = edited(trained, EDIT_FLAG, flags=["-fcobra-stale=ignore"])
    assert (feedback.messages, feedback.entries("by_flag")) == ("", 1000)


CLASSIFY = {"first": 100, "second": 900, "third": 2500, "fourth": 200}


def check_classify(feedback):
    calls = feedback.calls("classify")
    assert {name: calls[name] for name in CLASSIFY} == pytest.approx(CLASSIFY, rel=0.02)


@pytest.mark.parametrize(
    "edit",
    [
        ("int last_line;", "\n\n/* Shifts each\n   line. */\nint last_line;"),
        ("if (i > 799)", "if /* at the end */ (i > 799)"),
        ("#include <assert.h>\n\n", "#include <assert.h>\n#define left more\n"),
        ("int main(void) {", 'const char *added(void) { return "new"; } int main(void) {'),
    ],
    ids=["shifted-lines", "comment", "renamed-variable", "new-function"],
)
def test_a_harmless_edit_gives_no_message(trained, edit):
    feedback = edited(trained, edit)
    assert feedback.messages == ""
    check_classify(feedback)


@pytest.mark.parametrize("source", ["drifting.c", "drifting.cc"])
@pytest.mark.parametrize(
    "training, rebuild",
    [("-g", "-g0"), ("-g0", "-g"), ("-O2", "-flto=thin"), ("-flto", "-O2"), ("-O2", "-O3")],
)
def test_other_flags_give_no_message(ws, source, training, rebuild):
    train(ws, "-O2", training, "-fuse-ld=lld", CODE / source)
    feedback = Feedback(ws, CODE / source, rebuild)
    assert (feedback.messages, feedback.entries("main")) == ("", 1)


def test_a_moved_tree_gives_no_message_though_code_holds_its_path(ws):
    text = """
        #include <string.h>
        unsigned long logged;
        static void log_from(const char *file) { logged += strlen(file); }
        int main(void) { log_from(__FILE__); }
    """
    train(ws, "-O2", ws.write("old/src/log.c", text))
    feedback = Feedback(ws, ws.write("a-longer-name/src/log.c", text))
    assert (feedback.messages, feedback.entries("main")) == ("", 1)


@pytest.mark.parametrize(
    "edit",
    [
        ("    assert(i >= 0);", "    assert(i >= 0);\n    if (i == -5)\n        return;"),
        ("    trace(__LINE__);", "    trace(__LINE__);\n    if (last_line == 3) never();"),
        ("    trace(__LINE__);", ""),
        ("    assert(i >= 0);", ""),
        ("        third();", "        third(), last_line++;"),
    ],
    ids=["early-return", "new-branch", "less-code", "fewer-branches", "loop-body"],
)
def test_unchanged_blocks_keep_their_weights(trained, edit):
    feedback = edited(trained, edit)
    assert len(named(feedback.messages)) == 1
    check_classify(feedback)
    assert feedback.calls("by_limit") == {"first": 900, "second": 100}


@pytest.mark.parametrize(
    "function, old, new",
    [
        ("by_flag", "if (flag)", "if (!flag)"),
        ("by_limit", "i < 900", "i >= 900"),
        ("by_fields", "span->low < span->high", "span->high < span->low"),
        ("by_ratio", "ratio < 0.9", "!(ratio < 0.9)"),
    ],
)
def test_a_negated_condition_does_not_keep_its_weights(trained, function, old, new):
    """`first` had nine calls in ten, and now has one."""
    feedback = edited(trained, (old, new))
    assert named(feedback.messages) == [function]
    calls = feedback.calls(function)
    assert calls["first"] < 2 * calls["second"]


def test_an_edited_condition_loses_its_own_weights_and_no_others(trained):
    calls = edited(trained, EDIT_INLINED).calls("classify")
    assert calls == pytest.approx({**calls, **CLASSIFY, "first": 500, "second": 500}, rel=0.02)


def test_a_condition_negated_with_its_arms_keeps_their_weights(trained):
    old = "if (flag)\n        first();\n    else\n        second();"
    feedback = edited(trained, (old, "if (!flag) second(); else first();"))
    assert feedback.calls("by_flag") == {"first": 900, "second": 100}


def test_an_edited_floating_point_limit_is_named(trained):
    assert named(edited(trained, ("ratio < 0.9", "ratio < 0.1")).messages) == ["by_ratio"]


def test_training_again_into_the_same_folder_ends_the_message(trained):
    edited(trained, ("i < 900", "i < 200"))
    train(trained, "-O2", INCLUDE, SOURCE)
    feedback = Feedback(trained, SOURCE, INCLUDE)
    assert (feedback.messages, feedback.calls("by_limit")) == ("", {"first": 200, "second": 800})
    assert feedback.entries("by_flag") == 2000


def test_partial_treats_untrained_code_as_usual(ws):
    train(ws, "-O2", CODE / "weights.c")
    feedback = Feedback(ws, CODE / "weights.c", "-fcobra-partial")
    assert feedback.entries("untrained") is None
    assert "cold" not in feedback.attributes("untrained")
    calls = feedback.calls("branches")
    assert (calls["first"], calls["second"]) == (100, 900)
    assert 0 < calls["never"] <= 250


def test_the_same_profile_and_source_give_the_same_object(trained):
    edited(trained, EDIT_LIMIT, EDIT_INLINED)
    trained.run("cobra-opt", "merge", "-o", "merged", "cobra-profile")
    objects = []
    for flags in ([USE], [USE], ["-fcobra-use=merged"], []):
        compile_with(trained, "-O2", *flags, INCLUDE, "-c", SOURCE)
        objects.append((trained.path / "drifting.o").read_bytes())
    assert objects[0] == objects[1] == objects[2] != objects[3]


def multiply(ws, *weights):
    """Returns the flag that uses the profile, multiplied by each weight."""
    profile = "cobra-profile"
    for weight in weights:
        ws.run("cobra-opt", "merge", "-o", "heavy", f"{weight},{profile}")
        profile = "heavy"
    return "-fcobra-use=heavy"


def test_huge_counts_keep_their_proportions(trained):
    use = multiply(trained, 10**6, 10**6)
    calls = Feedback(trained, SOURCE, INCLUDE, use=use).calls("by_limit")
    assert calls == pytest.approx({"first": 900e12, "second": 100e12}, rel=0.001)


@pytest.mark.parametrize("edits", [[], [EDIT_INLINED]], ids=["unchanged", "edited"])
def test_saturated_counts_stay_hot(trained, edits):
    use = multiply(trained, 10**9, 10**9, 10**9)
    assert trained.entries("classify", "heavy") == 2**64 - 1
    edited(trained, *edits)
    feedback = Feedback(trained, SOURCE, INCLUDE, use=use)
    assert "cold" not in feedback.attributes("classify")
    assert all(2**40 < feedback.calls("classify")[name] < 2**63 for name in CLASSIFY)
    compile_with(trained, "-O2", use, INCLUDE, SOURCE)
    trained.run("./a.out")


def flip_a_bit(whole):
    middle = len(whole) // 2
    return whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1:]


@pytest.mark.parametrize(
    "damage, cause",
    [
        (None, "No such file"),
        (lambda whole: b"", "empty"),
        (lambda whole: whole[: len(whole) // 2], "cut short"),
        (flip_a_bit, "checksum"),
        (lambda whole: b"some other kind of file\n" * 10, "not a"),
    ],
    ids=["missing", "empty", "cut", "altered", "foreign"],
)
def test_a_bad_profile_fails_the_build(trained, damage, cause):
    if damage:
        trained.run("cobra-opt", "merge", "-o", "good", "cobra-profile")
        (trained.path / "app.cobra").write_bytes(damage((trained.path / "good").read_bytes()))
    done = compile_with(trained, "-O2", "-fcobra-use=app.cobra", INCLUDE, "-c", SOURCE, status=1)
    assert "app.cobra" in done.stderr and cause in done.stderr
    assert not (trained.path / "drifting.o").exists()
