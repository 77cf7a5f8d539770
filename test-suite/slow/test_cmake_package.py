"""find_package(Cobra) and cobra_enable(), under Make and Ninja."""

import shutil

import pytest
from example_builds import (ANSWER, CHARACTERS, TYPICAL, build_of, ccache_hits, enter_example,
                            train_twice, use_own_ccache)

generators = pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])


@pytest.fixture(autouse=True)
def example(ws):
    enter_example(ws, "cmake")


def configure(ws, *options, compiler="clang", **more):
    return ws.run("cmake", "-B", "out", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS=-Werror",
                  *options, env={"CC": compiler, "CXX": "clang++"}, **more)


def build(ws, *options, **more):
    return ws.run("cmake", "--build", "out", *options, **more).stdout


def library_build(ws):
    (library,) = ws.path.glob("out/**/tally.c.o")
    return build_of(ws, library)


def edit(ws, old, new):
    path = ws.path / "CMakeLists.txt"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@generators
@pytest.mark.parametrize("compiler, shared", [("clang", "OFF"), ("cobra-cc", "ON")])
def test_profile_build_leaves_the_optimised_build(ws, generator, compiler, shared):
    configure(ws, "-G", generator, f"-DBUILD_SHARED_LIBS={shared}", compiler=compiler)
    for _ in range(2):
        build(ws, "--target", "profile-build")
        assert ws.entries("tally_add", "out/cobra.profile") == CHARACTERS
        assert library_build(ws) == "hot"
    assert "Building" not in build(ws)
    assert ws.run("out/app", TYPICAL).stdout == ANSWER


def test_with_no_training_command_the_tests_train_in_the_chosen_configuration(ws):
    edit(ws, f" TRAIN app {TYPICAL})", ")\nenable_testing()\n"
         f'add_test(NAME t COMMAND app "${{PROJECT_SOURCE_DIR}}/{TYPICAL}")')
    configure(ws, "-G", "Ninja Multi-Config")
    build(ws, "--target", "profile-build", "--config", "Release")
    assert ws.entries("tally_add", "out/cobra.profile") == CHARACTERS
    assert library_build(ws) == "hot"


@generators
def test_a_changed_profile_rebuilds_through_ccache(ws, generator):
    use_own_ccache(ws)
    configure(ws, "-G", generator, "-DCMAKE_C_COMPILER_LAUNCHER=ccache", "-DCOBRA_MODE=generate",
              "-DCOBRA_PROFILE=my counts")
    build(ws)
    ws.run("out/app", "/dev/null")
    configure(ws, "-DCOBRA_MODE=use")
    build(ws)
    assert library_build(ws) == "cold"
    assert "Building" not in build(ws)

    configure(ws, "-DCOBRA_MODE=generate")
    build(ws)
    assert ccache_hits(ws) == 2
    shutil.copy(ws.path / "out/app", ws.path / "trainer")
    configure(ws, "-DCOBRA_MODE=use")
    build(ws)
    ws.run("./trainer", TYPICAL)
    build(ws)
    assert library_build(ws) == "hot"

    train_twice(ws, "./trainer")
    configure(ws, "-DCOBRA_PROFILE=hot.cobra")
    build(ws)
    shutil.copy(ws.path / "cold.cobra", ws.path / "hot.cobra")
    build(ws)
    assert library_build(ws) == "cold"


def test_cxx_assembly_headers_exports_and_debug_information_get_along(ws):
    ws.write("data.S", '.section .note.GNU-stack,"",@progbits\n')
    ws.write("api.cc", "#include <cobra/cobra.h>\nvoid warmed_up() { cobra_reset(); }")
    edit(ws, "project(App C)", "project(App C CXX ASM)")
    edit(ws, "cobra_enable(app tally", "target_sources(tally PRIVATE api.cc data.S)\n"
         "target_precompile_headers(tally PRIVATE <stddef.h>)\n"
         "install(TARGETS tally EXPORT t)\ninstall(EXPORT t DESTINATION lib)\ncobra_enable(tally")
    for mode in ("off", "generate"):
        configure(ws, "-GNinja", "-DCMAKE_BUILD_TYPE=RelWithDebInfo", f"-DCOBRA_MODE={mode}",
                  "-DCOBRA_FLAGS=-fcobra-partial -fcobra-counts-only")
        assert "warning" not in build(ws)
    ws.run("out/app", TYPICAL)
    assert [f["name"] for f in ws.functions("out/cobra-profile")] == ["tally_add"]
    assert "character" in ws.run("llvm-dwarfdump", "--name=character", "out/app").stdout
    assert "Cobra" not in next(ws.path.glob("out/**/t.cmake")).read_text()


@generators
def test_the_heap_goes_into_executables_and_after_every_library(ws, generator):
    ws.write("own.c", "void *__libc_malloc(unsigned long);\n"
                      "void *malloc(unsigned long size) { return __libc_malloc(size); }")
    ws.write("other.c", "#include <stdlib.h>\nvoid *volatile p; int main(void) { p = malloc(1); }")
    edit(ws, "cobra_enable(app tally", "add_library(own STATIC own.c)\n"
         "add_library(between INTERFACE)\ntarget_link_libraries(between INTERFACE own)\n"
         "add_executable(other other.c)\ntarget_link_libraries(other between)\n"
         "cobra_enable(other app tally")
    configure(ws, "-G", generator, "-DBUILD_SHARED_LIBS=ON", "-DCOBRA_FLAGS=-fcobra-heap")
    build(ws, "--target", "profile-build")
    ws.env["COBRA_HEAP"] = "explain"
    done = ws.run("out/app", TYPICAL)
    assert (done.stdout, done.stderr) == (ANSWER, "cobra: the heap is used\n")
    assert "a malloc of its own" in ws.run("out/other").stderr


def test_a_release_build_gets_source_lines(ws):
    configure(ws, "-DCOBRA_MODE=generate")
    build(ws)
    ws.run("out/app", TYPICAL)
    assert all(path["lines"] for path in ws.function("tally_add", "out/cobra-profile")["paths"])


def test_optimize_takes_the_project_only_with_the_mode_off(ws):
    command = ("cobra-opt", "optimize", "--runs=2", "--build=cmake --build out --clean-first",
               f"--train=out/app {TYPICAL}")
    configure(ws, "-GNinja", "-DCOBRA_MODE=generate", compiler="cobra-cc")
    assert "set COBRA_MODE to off" in ws.run(*command, status=1).stderr
    configure(ws, "-DCOBRA_MODE=off")
    ws.run(*command)
    assert library_build(ws) == "hot"


def test_gcc_builds_plain_and_is_told_what_to_do_otherwise(ws):
    configure(ws, compiler="gcc")
    assert "COBRA needs clang" in build(ws, "--target", "profile-build", status=2)
    build(ws)
    assert ws.run("out/app", TYPICAL).stdout == ANSWER
    assert "-DCMAKE_C_COMPILER=" in configure(ws, "-DCOBRA_MODE=generate", status=1).stderr


def test_wrong_settings_are_named(ws):
    assert "takes off, generate or use" in configure(ws, "-DCOBRA_MODE=on", status=1).stderr
    assert "cannot read the profile" in configure(ws, "-DCOBRA_MODE=use", status=1).stderr
    edit(ws, "cobra_enable(app", "cobra_enable(ap")
    assert "no target 'ap'" in configure(ws, "-DCOBRA_MODE=off", status=1).stderr
