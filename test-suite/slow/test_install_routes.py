"""Each way to get COBRA gives a tree that does the main job, also after it has been moved."""

import shutil

import pytest
from example_builds import ANSWER, CHARACTERS, ROOT, TYPICAL, build_of, enter_example
from workspace import LLVM, PREFIX

BUILD_SECONDS = 3600


@pytest.fixture(autouse=True)
def forget_the_build_tree(ws):
    ws.env["PATH"] = ws.env["PATH"].removeprefix(f"{PREFIX / 'bin'}:")


def assert_works_when_moved(ws, prefix):
    moved = prefix.rename(ws.path / "moved here")
    enter_example(ws, "make", prefix=moved)
    include = f"{moved}/share/cobra/cobra.mk".replace(" ", "\\ ")
    makefile = (ws.path / "Makefile").read_text()
    ws.write("Makefile", f"{makefile[:makefile.index('include ')]}include {include}\n")
    assert "Speed-up" in ws.run("make", "profile-build", "COBRA_OPTIMIZE_OPTIONS=--runs 2").stdout
    assert ws.entries("tally_add", "cobra.profile") == CHARACTERS
    ws.run("make", "COBRA_MODE=generate")
    assert str(moved).encode() in (ws.path / "app").read_bytes()

    ws.run("cmake", "-S../cmake", "-Bout", "-DCMAKE_BUILD_TYPE=Release", env={"CC": "clang"})
    ws.run("cmake", "--build", "out", "--target", "profile-build")
    assert build_of(ws, "out/libtally.a") == "hot"
    assert str(moved) in (ws.path / "out/CMakeCache.txt").read_text()

    ws.write("api.c", "#include <cobra/cobra.h>\nint main(void) { cobra_reset(); }")
    ws.run("sh", "-c", 'eval "gcc api.c $(pkg-config --cflags --libs cobra)" && ./a.out')
    assert ws.run("man", "--where", "cobra-opt").stdout.startswith(str(moved))


def pack(ws, generator, pattern):
    ws.run("cpack", "--config", PREFIX / "CPackConfig.cmake", "-G", generator, "-B", ws.path)
    (package,) = ws.path.glob(pattern)
    return package


def test_the_tarball(ws):
    package = pack(ws, "TGZ", "*.tar.gz")
    ws.run("tar", "xf", package)
    assert_works_when_moved(ws, ws.path / package.name.removesuffix(".tar.gz"))


def test_the_debian_package(ws):
    package = pack(ws, "DEB", "*.deb")
    needs = ws.run("dpkg-deb", "--field", package, "Depends").stdout
    assert "clang-" in needs and "libzstd1" in needs and "-dev" not in needs
    assert "Inst cobra" in ws.run("apt-get", "--simulate", "reinstall", package).stdout
    ws.run("dpkg-deb", "--extract", package, "root")
    assert_works_when_moved(ws, ws.path / "root/usr")


def test_fetch_content_builds_from_a_git_url_and_that_build_installs(ws):
    origin = ws.path / "origin"
    build_folders = [cache.parent.name for cache in ROOT.glob("*/CMakeCache.txt")]
    patterns = shutil.ignore_patterns(".git", "__pycache__", *build_folders)
    shutil.copytree(ROOT, origin, ignore=patterns)
    ws.run("sh", "-ec", "git init --initial-branch=main; git add .; "
           "git -c user.name=test -c user.email=test@example.invalid commit -m test", cwd=origin)
    shutil.copytree(ROOT / "examples/builds", ws.path / "user")
    project = ws.path / "user/cmake/CMakeLists.txt"
    project.write_text(project.read_text().replace("find_package(Cobra REQUIRED)", f"""
        include(FetchContent)
        FetchContent_Declare(Cobra GIT_REPOSITORY file://{origin} GIT_TAG main)
        FetchContent_MakeAvailable(Cobra)"""))
    ws.run("cmake", "-Suser/cmake", "-Bout", "-GNinja", "-DCMAKE_BUILD_TYPE=Release",
           f"-DLLVM_DIR={LLVM.parent}/lib/cmake/llvm", env={"CC": "clang"}, timeout=BUILD_SECONDS)
    ws.run("cmake", "--build", "out", "--target", "profile-build")
    assert build_of(ws, "out/libtally.a") == "hot"
    assert ws.run(ws.path / "out/app", TYPICAL, cwd="user/cmake").stdout == ANSWER

    ws.run("cmake", "--install", "out/_deps/cobra-build/prefix", "--prefix", ws.path / "installed")
    for folder in ("origin", "out"):
        shutil.rmtree(ws.path / folder)
    assert_works_when_moved(ws, ws.path / "installed")


@pytest.mark.parametrize("compiler, flag, cause", [
    ("clang-16", "-fpass-plugin", "clang-16 is of LLVM 16"),
    ("clang-16", "-fplugin", "clang-16 is of LLVM 16"),
    ("clang-14", "-fpass-plugin", "clang-14 is older"),
    ("gcc", "-fplugin", "is not LLVM's"),
])
def test_the_plugin_explains_itself_to_the_wrong_compiler(ws, compiler, flag, cause):
    source = ws.write("a.c", "int main(void) { return 0; }")
    done = ws.run(compiler, f"{flag}={PREFIX}/lib/CobraPass.so", "-O2", "-c", source, status=1)
    assert cause in done.stderr and "compile with cobra-cc" in done.stderr
    assert done.stderr.count("\n") == 1
    assert list(ws.path.iterdir()) == [source]
