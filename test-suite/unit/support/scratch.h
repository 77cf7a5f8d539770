/* Memory, files and random numbers for tests. Whatever goes wrong here aborts. */
#ifndef COBRA_TEST_SUPPORT_SCRATCH_H
#define COBRA_TEST_SUPPORT_SCRATCH_H

#include "support/bytes.h"

void require(bool condition, const char *what);

/* A zeroed array that lives until scratch_clear. */
void *scratch_array(size_t count, size_t size);

/* A copy that lives until scratch_clear. Frees the buffer. */
cobra_buffer scratch_keep(cobra_buffer buffer);

/* A path, made as printf would, in a folder that is emptied by scratch_clear. */
const char *scratch_path(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Has the form of a cmocka teardown. */
int scratch_clear(void **state);

void write_file(const char *path, const void *bytes, size_t size);
cobra_buffer read_file(const char *path);

void seed_random(uint64_t seed);
uint32_t random_below(uint32_t bound);

#define SCRATCH_TEST(name) cmocka_unit_test_teardown(name, scratch_clear)

#endif
