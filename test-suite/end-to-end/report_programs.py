"""Small programs whose profiles are known, for the tests of report, merge and diff."""

# `./a EVEN ODD` takes one path of pick() EVEN times and the other ODD times.
PICK = """
    #include <stdlib.h>
    volatile int sink;
    __attribute__((noinline)) void even(void) { sink = 2; }
    __attribute__((noinline)) void odd(void) { sink = 1; }
    __attribute__((noinline)) void pick(int is_odd) {
        if (is_odd)
            odd();
        else
            even();
    }
    int main(int argc, char **argv) {
        int evens = atoi(argv[1]), odds = atoi(argv[2]);
        for (int i = 0; i < evens + odds; i++)
            pick(i >= evens);
    }
"""
EDITED_PICK = PICK.replace("if (is_odd)", "if (is_odd && sink < 9)")


def build(ws, *arguments, compiler="cobra-cc", **options):
    ws.run(compiler, "-fcobra-generate", "-fcobra-counts-only", "-O2", "-o", "a", *arguments,
           **options)


def train(ws, profile, *arguments, program="./a"):
    ws.run(program, *arguments, env={"COBRA_PROFILE": str(ws.path / profile)})


def train_pick(ws, profiles, source=PICK, folder="."):
    """Builds pick.c in `folder`, and runs it once for each {profile: (evens, odds)}."""
    ws.write(f"{folder}/pick.c", source)
    build(ws, "pick.c", cwd=folder)
    for profile, counts in profiles.items():
        train(ws, profile, *counts, program=f"{folder}/a")
