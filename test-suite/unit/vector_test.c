#include "support/sort.h"
#include "support/vector.h"
#include "test-suite/unit/support/check.h"

typedef struct {
    int key, value;
} pair;

static int by_key(const void *left, const void *right) {
    return COBRA_COMPARE(((const pair *)left)->key, ((const pair *)right)->key);
}

TEST(items_survive_growth_and_may_be_made_from_each_other) {
    COBRA_VECTOR(pair) pairs = {0};
    COBRA_SORT(&pairs, by_key);
    assert_true(COBRA_PUSH(&pairs, {0, 7}));
    for (int i = 1; i < 1000; i++) {
        const pair *last = &pairs.items[pairs.count - 1];
        assert_true(COBRA_PUSH(&pairs, {last->key - 1, last->value}));
    }
    COBRA_SORT(&pairs, by_key);
    assert_int_equal(pairs.count, 1000);
    for (int i = 0; i < 1000; i++)
        assert_true(pairs.items[i].key == i - 999 && pairs.items[i].value == 7);
    free(pairs.items);
}

TEST(a_failure_sticks_and_keeps_the_items) {
    COBRA_VECTOR(int) numbers = {0};
    assert_true(COBRA_PUSH(&numbers, 5));
    assert_false(COBRA_RESERVE(&numbers, SIZE_MAX));
    assert_false(COBRA_PUSH(&numbers, 6));
    assert_true(numbers.failed && numbers.count == 1 && numbers.items[0] == 5);
    free(numbers.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_survive_growth_and_may_be_made_from_each_other),
        cmocka_unit_test(a_failure_sticks_and_keeps_the_items),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
