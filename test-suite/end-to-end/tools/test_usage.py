"""What every command does when asked for help, or used wrongly."""

import re

import pytest

OPTIMIZE = ["optimize", "--build", "touch built", "--train", "true"]


def test_every_listed_command_has_help(ws):
    commands = re.findall(r"(?m)^  (\w+) ", ws.run("cobra-opt", "--help").stdout)
    assert {"optimize", "report", "merge", "diff", "flags", "doctor"} <= set(commands)
    for command in commands:
        done = ws.run("cobra-opt", command, "--help")
        assert done.stdout.startswith(f"Usage: cobra-opt {command}")
        assert done.stderr == ""


def test_version_names_llvm(ws):
    version = ws.run("cobra-opt", "--version").stdout
    assert re.fullmatch(r"cobra-opt \d+\.\d+\.\d+ \(LLVM \d+\..*\)\n", version)


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        ([], "Usage: cobra-opt"),
        (["optimise"], "unknown command 'optimise'"),
        (["doctor", "now"], "'now'"),
        (["flags"], "--compile or --link"),
        (["flags", "--compile", "-O2"], "'-O2'"),
        (["flags", "--link", "-fcobra-fast"], "-fcobra-generate[=DIR]"),
        (["optimize", "--train", "true"], "--build CMD is needed"),
        (["optimize", "--build", "true"], "--train CMD is needed"),
        ([*OPTIMIZE, "--check"], "--check needs a value"),
        ([*OPTIMIZE, "--check", ""], "--check is empty"),
        ([*OPTIMIZE, "--train", "false"], "--train is given twice"),
        ([*OPTIMIZE, "--fast"], "unknown option '--fast'"),
        ([*OPTIMIZE, "-j4"], "unknown option '-j'"),
        ([*OPTIMIZE, "input.txt"], "put each command in quotes"),
        ([*OPTIMIZE, "--runs", "1"], "from 2 to"),
        ([*OPTIMIZE, "--runs", "5x"], "not '5x'"),
    ],
)
def test_wrong_usage_is_named_and_does_nothing(ws, arguments, complaint):
    done = ws.run("cobra-opt", *arguments, status=2)
    assert complaint in done.stderr
    assert done.stdout == ""
    assert not list(ws.path.iterdir())


def test_output_that_cannot_be_written_is_a_failure(ws):
    done = ws.run("sh", "-c", "cobra-opt --help >/dev/full", status=1)
    assert "cannot write to standard output" in done.stderr
