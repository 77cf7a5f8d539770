/* Output files are replaced whole or not at all. */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/replace_file.h"
#include "test-suite/unit/support/check.h"
#include "test-suite/unit/support/scratch.h"

static void assert_content(const char *path, const char *text) {
    cobra_buffer content = read_file(path);
    assert_int_equal(content.size, strlen(text));
    assert_memory_equal(content.bytes, text, content.size);
}

static int count_files(void) {
    DIR *folder = opendir(scratch_path("."));
    int count = 0;
    while (folder && readdir(folder))
        count++;
    require(folder && !closedir(folder), "the listing");
    return count - 2;
}

static mode_t mode_of(const char *path) {
    struct stat status;
    assert_false(lstat(path, &status));
    return status.st_mode;
}

TEST(a_failed_write_leaves_the_old_file_and_nothing_else) {
    const char *path = scratch_path("out");
    write_file(path, "old", 3);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    cobra_error error;
    bool ok = cobra_replace_file(path, "too long", 8, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(ok);
    assert_non_null(strstr(error.message, "out: cannot write it: File too large"));
    assert_content(path, "old");
    assert_int_equal(count_files(), 1);
}

TEST(a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode) {
    const char *path = scratch_path("out");
    umask(027);
    assert_succeeds(cobra_replace_file(path, "one", 3, &error));
    assert_int_equal(mode_of(path), S_IFREG | 0640);
    assert_false(chmod(path, 0604));
    assert_succeeds(cobra_replace_file(path, "two", 3, &error));
    assert_int_equal(mode_of(path), S_IFREG | 0604);
    assert_content(path, "two");
    assert_int_equal(count_files(), 1);
}

TEST(a_link_stays_a_link) {
    write_file(scratch_path("real"), "old", 3);
    assert_false(symlink("real", scratch_path("link")));
    assert_succeeds(cobra_replace_file(scratch_path("link"), "new", 3, &error));
    assert_true(S_ISLNK(mode_of(scratch_path("link"))));
    assert_content(scratch_path("real"), "new");
}

TEST(a_pipe_is_written_to_and_not_replaced) {
    const char *path = scratch_path("pipe");
    assert_false(mkfifo(path, DEFFILEMODE));
    int reader = open(path, O_RDONLY | O_NONBLOCK);
    assert_succeeds(cobra_replace_file(path, "new", 3, &error));
    char received[8];
    assert_int_equal(read(reader, received, sizeof received), 3);
    close(reader);
    assert_true(S_ISFIFO(mode_of(path)));
}

TEST(a_folder_is_not_replaced) {
    assert_fails(cobra_replace_file(scratch_path("."), "new", 3, &error), "Is a directory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_failed_write_leaves_the_old_file_and_nothing_else),
        SCRATCH_TEST(a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode),
        SCRATCH_TEST(a_link_stays_a_link),
        SCRATCH_TEST(a_pipe_is_written_to_and_not_replaced),
        SCRATCH_TEST(a_folder_is_not_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
