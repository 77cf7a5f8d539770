"""Manual pages, completion in real shells, and colour."""

import re
import shlex

import pytest
from workspace import PREFIX

SHARE = PREFIX / "share"
SHELLS = {
    "bash": ("bash --norc -i", f"source {SHARE}/bash-completion/completions/cobra-opt"),
    "zsh": ("zsh -f -i", f"fpath+=({SHARE}/zsh/site-functions); autoload compinit; compinit -uD"),
}


def on_terminal(ws, command, keys="", **variables):
    return ws.run("script", "--quiet", "--return", "--command", command, "/dev/null", input=keys,
                  env={"TERM": "xterm", "NO_COLOR": "", "HOME": str(ws.path), **variables}).stdout


def tools(ws):
    commands = re.findall(r"(?m)^  ([a-z-]+) ", ws.run("cobra-opt", "--help").stdout)
    programs = [[f"cobra-{name}"] for name in ("opt", "cc", "c++", "clang", "clang++", "monitor")]
    return programs + [["cobra-opt", command] for command in commands]


def test_each_manual_page_says_all_that_help_does_without_a_warning(ws):
    for tool in tools(ws):
        page = ws.run("man", "--warnings=w", "--no-hyphenation", "-M", SHARE / "man",
                      "-".join(tool), env={"LC_ALL": "C", "MANWIDTH": "200"})
        assert page.stderr == ""
        said = ws.run(*tool, "--help").stdout.split("OVERVIEW:")[0].removeprefix("Usage:")
        assert " ".join(said.split()) in " ".join(page.stdout.replace("DESCRIPTION", "").split())


COMPLETIONS = {
    "cobra-opt opti\t": "optimize",
    "cobra-opt --ve\t": "--version",
    "cobra-opt optimize --tra\t": "optimize --train",
    "cobra-opt merge --ou\ttyp\t": "merge --output typical.cobra",
    "cobra-cc -fcobra-coun\t": "-fcobra-counts-only",
    "cobra-c++ -fcobra-stale=e\t": "-fcobra-stale=error",
    "cobra-cc -fcobra-us\ttyp\t": "-fcobra-use=typical.cobra",
    "cobra-monitor --che\t": "--check-events",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_commands_options_choices_and_files(ws, shell):
    ws.write("typical.cobra", "")
    start, setup = SHELLS[shell]
    programs = {line.split()[0] for line in COMPLETIONS}
    echoes = [f'function {program} {{ echo "$@" >> seen; }}' for program in programs]
    on_terminal(ws, start, "\n".join([setup, *echoes, *COMPLETIONS, "exit\n"]))
    assert (ws.path / "seen").read_text().splitlines() == list(COMPLETIONS.values())


def test_colour_needs_a_terminal_that_wants_it(ws):
    doctor = "env TMPDIR=missing cobra-opt doctor"
    assert "\033[31mFAILED" in on_terminal(ws, f"{doctor}; true")
    for command in (f"{doctor} | cat", f"NO_COLOR=1 {doctor}; true", f"TERM=dumb {doctor}; true"):
        text = on_terminal(ws, command)
        assert "FAILED" in text and "\033" not in text


def test_clang_keeps_its_colours_through_the_wrapper(ws):
    command = shlex.join(["cobra-cc", "-fcobra-generate", str(ws.write("a.c", "wrong"))])
    assert "\033[" in on_terminal(ws, f"{command}; true")
    assert "\033" not in on_terminal(ws, f"{command} 2>&1 | cat")


def test_every_program_tells_its_version(ws):
    version = ws.run("pkg-config", "--modversion", PREFIX / "lib/pkgconfig/cobra.pc").stdout.strip()
    for program in ("cobra-opt", "cobra-monitor"):
        assert ws.run(program, "--version").stdout.split()[:2] == [program, version]
    assert "clang version" in ws.run("cobra-cc", "--version").stdout
