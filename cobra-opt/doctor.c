/* cobra-opt doctor: tries the toolchain on a small program, and names the way out of each fault. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <libiberty/libiberty.h>

#include "cobra-opt/command.h"
#include "cobra-opt/shell/scratch.h"
#include "cobra-opt/shell/shell.h"
#include "cobra-opt/wrapper/prefix.h"
#include "cobra-opt/wrapper/words.h"

extern const cobra_command cobra_doctor_command;

/* Each check is a shell script that follows this, with $prefix and $scratch set. */
static const char preamble[] =
    "set -e\n"
    "clang='" COBRA_CLANG "' bin=$prefix/bin start=$PWD folder=${COBRA_PROFILE:-cobra-profile}\n"
    "unset COBRA_FLAGS COBRA_PROFILE\n"
    "cd \"$scratch\"\n"
    "echo 'volatile int sum; __attribute__((noinline)) void step(int i) { if (i & 1) sum += i; }\n"
    "int main(void) { for (int i = 0; i < 12345; i++) step(i); return sum != 38093584; }' > a.c\n"
    "counts() {\n"
    "  rm -rf cobra-profile; \"$@\" -O2 a.c -o a; ./a\n"
    "  \"$bin/cobra-opt\" report --json cobra-profile > report\n"
    "  grep -Eq '\"entries\": *12345\\b' report || { echo 'the counts are wrong'; return 1; }\n"
    "}\n";

typedef enum {
    FOUNDATION, /* the later checks would only fail for the same reason */
    REQUIRED,
    OPTIONAL,
} importance;

typedef struct {
    importance importance;
    const char *claim, *script, *way_out;
} check;

static const check checks[] = {
    {FOUNDATION, COBRA_CLANG " is clang " COBRA_LLVM_MAJOR ", as the plugin needs",
     "version=$(\"$clang\" -dumpversion); echo \"it is $version\"\n"
     "test \"${version%%.*}\" = " COBRA_LLVM_MAJOR,
     "install clang-" COBRA_LLVM_MAJOR ", or build COBRA again for the LLVM that you have"},
    {FOUNDATION, "clang builds a program that runs", "\"$clang\" a.c -o a; ./a",
     "install libc6-dev, binutils and gcc; or set TMPDIR to a folder where programs may run"},
    {FOUNDATION, "clang loads the plugin",
     "\"$clang\" -fpass-plugin=\"$prefix/" COBRA_PLUGIN_FILE "\" -c a.c",
     "build COBRA again, against the LLVM that this clang uses"},
    {FOUNDATION, "an instrumented program runs, and its counts are exact",
     "counts \"$bin/cobra-cc\" -fcobra-generate",
     "set TMPDIR to a local disk with free space; if it is one, install COBRA again"},
    {REQUIRED, "the profile reaches the optimiser",
     "\"$bin/cobra-cc\" -fcobra-use=cobra-profile -O2 -S -emit-llvm a.c\n"
     "grep -q 'function_entry_count\", i64 12345' a.ll\n"
     "\"$bin/cobra-cc\" -fcobra-use=cobra-profile -O2 a.c -o a; ./a",
     "install COBRA again: its plugin and its tools may be from different builds"},
    {REQUIRED, "the plugin works without the wrappers",
     "counts \"$clang\" -fpass-plugin=\"$prefix/" COBRA_PLUGIN_FILE "\"",
     "compile with cobra-cc, or install COBRA again"},
    {OPTIONAL, "C++ works", "counts \"$bin/cobra-c++\" -fcobra-generate -xc++ -include cstddef",
     "install g++, or the libstdc++ -dev package that matches the newest gcc"},
    {OPTIONAL, "-static works", "counts \"$bin/cobra-cc\" -fcobra-generate -static",
     "install the static C library (libc6-dev, or glibc-static)"},
    {OPTIONAL, "-flto works with the default linker",
     "counts \"$bin/cobra-cc\" -fcobra-generate -flto",
     "install llvm-" COBRA_LLVM_MAJOR "-linker-tools, or link with -fuse-ld=lld"},
    {OPTIONAL, "-fuse-ld=lld works, with -flto=thin",
     "counts \"$bin/cobra-cc\" -fcobra-generate -fuse-ld=lld -flto=thin",
     "install lld-" COBRA_LLVM_MAJOR},
    {OPTIONAL, "programs started here can write their profile folder",
     "cd \"$start\"; until test -e \"$folder\"; do folder=$(dirname -- \"$folder\"); done\n"
     "file=$(mktemp -- \"$folder/cobra-doctor.XXXXXX\"); rm -- \"$file\"",
     "set COBRA_PROFILE to a folder that you can write"},
};

static void print_result(const char *verdict, const char *text) {
    printf("%-9s%s\n", verdict, text);
    fflush(stdout);
}

static bool passes(const check *c, const char *variables, const char *log) {
    char *script = concat(variables, preamble, c->script, NULL);
    cobra_error error;
    bool ok = cobra_shell_run(script, log, &error);
    free(script);
    if (cobra_shell_was_interrupted())
        return false;
    print_result(ok ? "ok" : c->importance == OPTIONAL ? "warning" : "FAILED", c->claim);
    if (!ok) {
        cobra_shell_show_log(log, stdout);
        printf("  Not so: the trial %s. To mend it, %s.\n", error.message, c->way_out);
    }
    return ok;
}

static bool run_checks(const char *prefix, const char *scratch) {
    cobra_words assignments = {0};
    cobra_words_format(&assignments, "prefix=%s", prefix);
    cobra_words_format(&assignments, "scratch=%s", scratch);
    char *variables = cobra_words_join(&assignments), *log = concat(scratch, "/output", NULL);
    variables = reconcat(variables, variables, "\n", NULL);
    bool healthy = true;
    for (const check *c = checks; c < checks + ARRAY_SIZE(checks); c++) {
        if (passes(c, variables, log) || c->importance == OPTIONAL)
            continue;
        healthy = false;
        if (c->importance == FOUNDATION)
            break;
    }
    cobra_words_free(&assignments);
    free(variables);
    free(log);
    return healthy;
}

static void describe_hardware_counters(void) {
    struct perf_event_attr event = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof event,
        .config = PERF_COUNT_HW_CPU_CYCLES,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    long file = syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (file >= 0) {
        close((int)file);
        print_result("note", "perf can use hardware counters; counting paths needs none");
    } else if (errno == EACCES || errno == EPERM) {
        print_result("note", "perf events are forbidden, by kernel.perf_event_paranoid over 2 or "
                             "by a container; counting paths needs none");
    } else {
        print_result("note", "perf has no hardware counters, as in many virtual machines; "
                             "counting paths needs none");
    }
}

static bool examine(void) {
    cobra_error error;
    char prefix[PATH_MAX], *scratch = NULL;
    if (cobra_find_prefix(prefix, &error) && cobra_check_prefix(prefix, &error))
        scratch = cobra_scratch_new(&error);
    if (!scratch) {
        print_result("FAILED", error.message);
        return false;
    }
    print_result("ok", "COBRA's files are all there");
    bool healthy = run_checks(prefix, scratch);
    describe_hardware_counters();
    if (!cobra_scratch_remove(scratch, &error))
        print_result("warning", error.message);
    free(scratch);
    return healthy;
}

static int run(int argc, char **argv) {
    if (argc > 1)
        return cobra_usage_error(&cobra_doctor_command, "unexpected '%s'", argv[1]);
    cobra_shell_catch_interrupts();
    bool healthy = examine();
    cobra_shell_pass_on_interrupt();
    if (!healthy)
        cobra_note("COBRA cannot work here until what FAILED is mended");
    return healthy ? COBRA_EXIT_SUCCESS : COBRA_EXIT_FAILURE;
}

const cobra_command cobra_doctor_command = {
    .name = "doctor",
    .summary = "check the machine and the toolchain",
    .help = "Usage: cobra-opt doctor\n\n"
            "Instruments, runs, reports on and optimises a small program in a temporary folder,\n"
            "tries the linkers, and says how to mend what fails. A warning is about something\n"
            "that only some builds need, and leaves the exit status 0.\n",
    .run = run,
};
