"""sccache and distcc give the object that a local compile gives, or fail with the cause."""

import shutil
import socket
import subprocess

import pytest
from example_builds import CHARACTERS, TYPICAL, build_of, enter_example, train_twice
from workspace import PREFIX

SOURCE = ("-O2", "-Wall", "-Werror", "-MD", "-c", "../src/tally.c")


@pytest.fixture(autouse=True)
def trained(ws):
    enter_example(ws, "make")
    ws.run("cobra-cc", "-O2", "-fcobra-generate", "../src/tally.c", "../src/main.c")
    train_twice(ws, "./a.out")


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return str(listener.getsockname()[1])


@pytest.fixture
def sccache(ws):
    ws.env = {name: value for name, value in ws.env.items() if not name.startswith("SCCACHE_")}
    ws.env |= {"SCCACHE_DIR": str(ws.path / "cache"), "SCCACHE_SERVER_PORT": free_port()}
    subprocess.run(["sccache", "--start-server"], env=ws.env, check=True)
    yield
    ws.run("sccache", "--stop-server")


@pytest.fixture
def distcc(ws, tmp_path):
    port = free_port()
    allowed = ws.write(tmp_path / "allowed", f"{PREFIX}/bin/cobra-clang\n")
    # As root distccd would take another user, who cannot read the test's folder.
    command = ["unshare", "--map-user=1", "distccd", "--daemon", "--no-detach", "--log-stderr",
               "--listen=127.0.0.1", "--allow=127.0.0.1", f"--port={port}", "--jobs=1", "--verbose"]
    with subprocess.Popen(command, env={**ws.env, "DISTCC_CMDLIST": str(allowed)}, text=True,
                          stderr=subprocess.PIPE) as server:
        assert any("listening on" in line for line in server.stderr)
        ws.env |= {"DISTCC_HOSTS": f"127.0.0.1:{port}", "DISTCC_DIR": str(tmp_path),
                   "DISTCC_FALLBACK": "0"}
        yield
        server.terminate()


def assert_every_mode_is_obeyed(ws, *command):
    def build(flags):
        ws.run(*command, *SOURCE, env={"COBRA_FLAGS": flags})
        return build_of(ws, "tally.o")

    assert build("") == "plain"
    for name in ("hot", "cold"):
        shutil.copy(ws.path / f"{name}.cobra", ws.path / "profile")
        assert build("-fcobra-use=profile") == name
    assert build("-fcobra-generate") == "instrumented"
    ws.run("cobra-cc", "-fcobra-generate", "tally.o", "../src/main.c")
    ws.run("./a.out", TYPICAL)


def test_sccache_tells_modes_and_profiles_apart_and_has_hits(ws, sccache):
    for _ in range(2):
        assert_every_mode_is_obeyed(ws, "sccache", "cobra-clang")
    assert "Cache hits 4" in " ".join(ws.run("sccache", "--show-stats").stdout.split())


def test_a_users_own_preprocessing_is_not_marked(ws, sccache):
    ws.write("script", "SECTIONS {}")
    done = ws.run("sccache", "cobra-clang", "-fcobra-generate", "-x", "c", "-E", "-P", "script")
    assert done.stdout.strip() == "SECTIONS {}"


@pytest.mark.parametrize("language", [[], ["-x", "c"]])
def test_distcc_compiles_as_the_client_would(ws, distcc, language):
    assert_every_mode_is_obeyed(ws, "distcc", "cobra-clang", *language)
    function = ws.function("tally_add")
    assert function["entries"] == CHARACTERS
    assert function["file"] == str(ws.path.parent / "src/tally.c")


def test_distcc_refuses_a_file_whose_mode_is_unknown(ws, distcc):
    ws.write("a.i", "int main(void) {}")
    assert "pump mode" in ws.run("distcc", "cobra-clang", "-c", "a.i", status=1).stderr


def test_distcc_refuses_another_profile_than_the_clients(ws, distcc, tmp_path):
    # Both ends share a file system, so the server's compiler changes the file before it starts.
    profile = shutil.copy(ws.path / "hot.cobra", ws.path / "profile")
    compiler = ws.write(tmp_path / "cobra-clang", f"""#!/bin/sh
        cp '{ws.path}/cold.cobra' '{profile}' && exec '{PREFIX}/bin/cobra-clang' "$@"
    """)
    compiler.chmod(0o755)
    ws.write(tmp_path / "allowed", f"{compiler}\n")
    refused = ws.run("distcc", "cobra-clang", f"-fcobra-use={profile}", *SOURCE, status=1)
    assert "another profile" in refused.stderr
