"""Runs every command in the README and in docs/.

A command is in a block marked sh, or in an unmarked or indented block that starts with one of
COBRA's programs and is no synopsis. A page's blocks run in order, each in a subshell, in one copy
of docs/project that also has examples/. There `app` is instrumented, and has left `cobra-profile`,
`app.cobra` and `cobra.profile`. /usr/local stands for COBRA's prefix, and folders such as /var for
scratch ones.

If a page needs more, docs/PAGE.sh is sourced first, with COBRA's tree in $SOURCES. A block that
cannot run here, such as one that reaches a server, follows a line <!-- not run: REASON -->, and is
only parsed."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import textwrap
from pathlib import Path

import pytest
from example_builds import ROOT, use_own_ccache
from workspace import PREFIX, Workspace

HERE = Path(__file__).resolve().parent / "docs"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGE_SECONDS = 1800

BLOCK = re.compile(r"(?P<excuse>^<!-- not run: .+ -->\n+)?"
                   r"(?:^ *```(?P<language>\w*)\n(?P<fenced>(?:.*\n)*?) *```$"
                   r"|(?<=\n\n)(?P<indented>(?: {4}.*\n)+))", re.M)
OWN_COMMAND = re.compile(r"(\w+=\S+ )*cobra-(opt|cc|c\+\+|monitor) ")
PLACEHOLDER = re.compile(r"\[-|\[[A-Z]| [A-Z]{3,}(\.\.\.)?(\s|$)")
# The shell goes on after such a line has failed, even with -e.
AND_LIST = re.compile(r"(?m)^[^'#\n]* && [^'#\n]*[\w\"]$")
SYSTEM_FOLDER = re.compile(r"""(?<=[\s="'])/(var|srv|opt|tmp|work|profiles?|shared|scratch)\b""")


def blocks_of(text):
    """Yields each block of commands, and whether it is to be run."""
    for match in BLOCK.finditer(text):
        block = textwrap.dedent(match["fenced"] or match["indented"] or "")
        is_unmarked_command = OWN_COMMAND.match(block) and not PLACEHOLDER.search(block)
        if match["language"] in ("sh", "bash") or not match["language"] and is_unmarked_command:
            yield block, not match["excuse"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    ws = Workspace(tmp_path_factory.mktemp("docs"))
    shutil.copytree(HERE / "project", ws.path, dirs_exist_ok=True)
    ws.run("sh", "-ec", "cobra-cc -O2 -fcobra-generate app.c -o app; ./app typical.dat; "
           "cobra-opt merge -o app.cobra cobra-profile; cp app.cobra cobra.profile; cp app server")
    return ws.path


def script_for(ws, page):
    setup = HERE / f"{page.stem}.sh"
    script = f'. "{setup}"\n' if setup.exists() else ""
    for block, runs in blocks_of(page.read_text()):
        ws.run("bash", "-n", "-c", block)
        if runs:
            assert not re.search(r"\b(?!file)\w+://|localhost|\bsudo\b|\bssh\b", block), \
                f"a test must not reach outside its folder; mark this as not run:\n{block}"
            block = SYSTEM_FOLDER.sub(rf"{ws.path}/root/\1", block)
            block = block.replace("/usr/local", str(PREFIX))
            script += "(\n" + AND_LIST.sub(r"\g<0> || exit", block) + ")\n"
    return script


@pytest.mark.parametrize("page", [page for page in PAGES if any(blocks_of(page.read_text()))],
                         ids=lambda page: page.stem)
def test_the_commands_of_a_page_succeed(ws, project, page):
    shutil.copytree(project, ws.path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", ws.path / "examples")
    use_own_ccache(ws, SOURCES=str(ROOT), HOME=str(ws.path),
                   PKG_CONFIG_PATH=str(PREFIX / "lib/pkgconfig"))
    command = ["bash", "-exo", "pipefail", "-c", script_for(ws, page)]
    with open(ws.path / ".log", "w") as log:
        shell = subprocess.Popen(command, cwd=ws.path, env=ws.env, stdin=subprocess.DEVNULL,
                                 stdout=log, stderr=log, process_group=0)
    try:
        assert shell.wait(PAGE_SECONDS) == 0, (ws.path / ".log").read_text(errors="replace")[-3000:]
    finally:
        with contextlib.suppress(ProcessLookupError):  # What the page left in the background.
            os.killpg(shell.pid, signal.SIGKILL)


def test_commands_are_told_from_output_and_synopses():
    page = textwrap.dedent("""
        ```sh
        make
        ```

            cobra-opt diff [--top N] A B

            cobra-opt diff a b

        ```
        cobra-opt: a message

            cobra-opt quoted
        ```
        <!-- not run: it needs a server -->
        ```sh
        upload
        ```
    """)
    assert list(blocks_of(page)) == [("make\n", True), ("cobra-opt diff a b\n", True),
                                     ("upload\n", False)]
