/* Calling contexts: how they are stored, inferred and padded apart. */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/frame_pads.h"
#include "binary/unwind/unwind.h"
#include "monitor/contexts/heights.h"
#include "profile/format/format_limits.h"
#include "profile/observations/contexts_coding.h"
#include "test-suite/unit/support/check.h"
#include "test-suite/unit/support/observed.h"
#include "test-suite/unit/support/scratch.h"

enum { FRAME = 32, STACK_TOP = 1 << 20 };

/* Each letter is a function, outermost first. */
static const char *name_of(char letter) {
    static char names[UINT8_MAX + 1][2];
    names[(uint8_t)letter][0] = letter;
    return names[(uint8_t)letter];
}

static const cobra_context *add_path(cobra_observations *all, const char *letters, uint64_t time) {
    const cobra_context *context = NULL;
    for (; *letters; letters++)
        assert_succeeds(context = cobra_contexts_add(&all->contexts, context, name_of(*letters),
                                                     FRAME, &error));
    cobra_fact fact = {0, COBRA_FACT_CONTEXT_RUNNING, 0, cobra_context_detail(context, 1), time};
    assert_succeeds(cobra_facts_add(&all->unphased, fact, &error));
    return context;
}

static uint64_t time_in(const cobra_observations *all, const cobra_context *context) {
    return cobra_facts_get(&all->unphased, (cobra_fact){0, COBRA_FACT_CONTEXT_RUNNING, 0,
                                                        cobra_context_detail(context, 1), 0});
}

static bool decode(cobra_observations *all, cobra_buffer bytes, cobra_error *error) {
    cobra_cursor in = {bytes.bytes, bytes.bytes + bytes.size, false};
    return cobra_observations_decode(all, &in, error);
}

TEST(contexts_merge_by_name_into_the_same_bytes_in_any_order) {
    static cobra_observations a, b, ab, ba;
    add_path(&a, "mxy", 5);
    const cobra_context *shared = add_path(&a, "my", 7);
    add_path(&b, "ty", 1);
    add_path(&b, "my", 100);
    assert_succeeds(fold_observations(&ab, &a, 1, &error) &&
                    fold_observations(&ab, &b, 2, &error) &&
                    fold_observations(&ba, &b, 2, &error) && fold_observations(&ba, &a, 1, &error));
    cobra_buffer first = encoded_observations(&ab), second = encoded_observations(&ba);
    assert_int_equal(first.size, second.size);
    assert_memory_equal(first.bytes, second.bytes, first.size);
    cobra_observations_clear(&ab);
    assert_succeeds(decode(&ab, first, &error));
    assert_int_equal(cobra_contexts_size(&ab.contexts), 6);
    assert_int_equal(time_in(&ab, shared), 207);
    assert_string_equal(cobra_contexts_find(&ab.contexts, shared->id)->caller->name, "m");
    cobra_observations *all[] = {&a, &b, &ab, &ba};
    for (size_t i = 0; i < LENGTH(all); i++)
        cobra_observations_clear(all[i]);
}

TEST(past_the_limit_the_lightest_contexts_give_their_time_to_their_callers) {
    enum { EXTRA = 100 };
    static cobra_observations all, kept;
    const cobra_context *root = add_path(&all, "m", 0), *heavy = add_path(&all, "mab", 1000);
    for (uint64_t i = 0; i < COBRA_MAX_CONTEXTS - 3 + EXTRA; i++) {
        char name[16];
        snprintf(name, sizeof name, "f%u", (unsigned)i);
        const cobra_context *callee;
        assert_succeeds(callee = cobra_contexts_add(&all.contexts, root, name, 0, &error));
        cobra_fact fact = {0, COBRA_FACT_CONTEXT_RUNNING, 0, cobra_context_detail(callee, 1),
                           i < EXTRA ? 1 : 2};
        assert_succeeds(cobra_facts_add(&all.unphased, fact, &error));
    }
    assert_succeeds(decode(&kept, encoded_observations(&all), &error));
    assert_int_equal(cobra_contexts_size(&kept.contexts), COBRA_MAX_CONTEXTS);
    assert_int_equal(time_in(&kept, root), EXTRA);
    assert_int_equal(time_in(&kept, heavy), 1000);
    assert_non_null(cobra_contexts_find(&kept.contexts, heavy->id));
    cobra_observations_clear(&all);
    cobra_observations_clear(&kept);
}

static bool takes(const void *bytes, size_t size, cobra_error *error) {
    cobra_contexts contexts = {0};
    cobra_cursor in = {bytes, (const uint8_t *)bytes + size, false};
    bool ok = cobra_take_contexts(&contexts, &in, error);
    cobra_contexts_clear(&contexts);
    return ok;
}

#define TAKES(literal) takes(literal, sizeof(literal) - 1, &error)

TEST(a_malformed_list_is_refused) {
    assert_succeeds(TAKES("\2\0\0\0\1m\1\0\1"));
    assert_fails(TAKES("\2\0\0\0\1m\2\0\1"), "malformed"); /* it calls itself */
    assert_fails(TAKES("\2\0\0\0\1m\1\0\2"), "malformed"); /* it is its own namesake */
    assert_fails(TAKES("\1\0\0\0\1\0"), "malformed");
    assert_fails(TAKES("\2\0\0\0\1m"), "malformed");
    assert_fails(TAKES("\xff\xff\x7f"), "past the limit");
    cobra_buffer deep = {0};
    cobra_put_varint(&deep, COBRA_MAX_CONTEXT_DEPTH + 1);
    for (uint64_t caller = 0; caller <= COBRA_MAX_CONTEXT_DEPTH; caller++) {
        cobra_put_varint(&deep, caller);
        cobra_put_bytes(&deep, "\0\0\1m", 4);
    }
    assert_fails(takes(deep.bytes, deep.size, &error), "malformed");
    free(deep.bytes);
}

/* Walks the innermost `held` frames of a stack. Only a whole one is a full-stack sample. Capitals
 * have frames of twice the size. */
static cobra_inference infer(cobra_height_map *map, const char *letters, size_t held) {
    static cobra_walk walk;
    static const char *names[UINT8_MAX + 1];
    static cobra_code_site sites[UINT8_MAX + 1];
    size_t depth = strlen(letters);
    walk.count = held < depth ? held : depth;
    walk.end = held < depth ? COBRA_WALK_SHORT : COBRA_WALK_WHOLE;
    for (uint64_t top = STACK_TOP; *letters; letters++) {
        uint8_t letter = (uint8_t)*letters;
        uint64_t size = letter < 'a' ? 2 * FRAME : FRAME;
        names[letter] = name_of(*letters);
        sites[letter] = (cobra_code_site){.name_count = 1, .names = &names[letter]};
        walk.frames[--depth] = (cobra_frame){&sites[letter], 0, top - size, top};
        top -= size;
    }
    return cobra_infer_context(map, &walk, held == SIZE_MAX);
}

static void assert_inferred(cobra_inference found, const char *letters,
                            cobra_context_certainty certainty) {
    const cobra_context *chain[COBRA_MAX_CONTEXT_DEPTH];
    char spelled[COBRA_MAX_CONTEXT_DEPTH + 1] = "";
    for (uint32_t depth = cobra_context_chain(found.context, chain); depth--;)
        spelled[depth] = chain[depth]->name[0];
    assert_string_equal(spelled, letters);
    assert_int_equal(found.certainty, certainty);
}

TEST(a_function_and_a_height_give_the_context_and_say_how_surely) {
    cobra_contexts contexts = {0};
    cobra_height_map map = {.contexts = &contexts};
    assert_inferred(infer(&map, "maxy", 2), "[xy", COBRA_CONTEXT_UNKNOWN);
    assert_inferred(infer(&map, "maxy", SIZE_MAX), "maxy", COBRA_CONTEXT_UNWOUND);
    assert_inferred(infer(&map, "mBxy", 1), "maxy", COBRA_CONTEXT_AMBIGUOUS);
    infer(&map, "mBxy", SIZE_MAX);
    assert_inferred(infer(&map, "maxy", 1), "maxy", COBRA_CONTEXT_INFERRED);
    assert_inferred(infer(&map, "mBxy", 1), "mBxy", COBRA_CONTEXT_INFERRED);
    assert_inferred(infer(&map, "mBxz", 2), "mBxz", COBRA_CONTEXT_INFERRED);
    assert_inferred(infer(&map, "mBCxy", 1), "[y", COBRA_CONTEXT_UNKNOWN);
    infer(&map, "mcxy", SIZE_MAX);
    assert_inferred(infer(&map, "mcxy", 1), "mcxy", COBRA_CONTEXT_AMBIGUOUS);
    infer(&map, "mrrrz", SIZE_MAX);
    assert_inferred(infer(&map, "mrrrrrrrrz", 2), "mrz", COBRA_CONTEXT_AMBIGUOUS);
    cobra_height_map_clear(&map);
    cobra_contexts_clear(&contexts);
}

TEST(only_cycles_that_repeat_at_once_are_folded) {
    const char *cases[][2] = {
        {"maaaab", "mab"}, {"mabababc", "mabc"}, {"mabac", "mabac"}, {"mabcabcab", "mabcab"}};
    cobra_contexts contexts = {0};
    cobra_height_map map = {.contexts = &contexts};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_inferred(infer(&map, cases[i][0], SIZE_MAX), cases[i][1], COBRA_CONTEXT_UNWOUND);
    char deep[COBRA_MOST_FRAMES] = "";
    seed_random(1);
    for (size_t i = 0; i + 2 < sizeof deep; i++)
        deep[i] = (char)('a' + random_below(25));
    deep[sizeof deep - 2] = 'z';
    const cobra_context *innermost = infer(&map, deep, SIZE_MAX).context;
    assert_int_equal(innermost->depth, COBRA_MAX_CONTEXT_DEPTH);
    assert_string_equal(innermost->name, "z");
    cobra_height_map_clear(&map);
    cobra_contexts_clear(&contexts);
}

static bool is_not_main(const void *unused, const char *function) {
    (void)unused;
    return *function != 'm';
}

static uint64_t height_of(const cobra_context *context, const cobra_frame_pad *pads, size_t count) {
    uint64_t height = 0;
    while ((context = context->caller)) {
        height += context->frame_bytes;
        for (size_t i = 0; i < count; i++)
            height += pads[i].function == context->name ? pads[i].bytes : 0;
    }
    return height;
}

static size_t count_collisions(const cobra_contexts *all, const cobra_frame_pad *pads,
                               size_t count) {
    size_t found = 0;
    for (const cobra_context *a = NULL; (a = cobra_contexts_next(all, a));)
        for (const cobra_context *b = a; (b = cobra_contexts_next(all, b));)
            found += a->name == b->name && height_of(a, pads, count) == height_of(b, pads, count);
    return found;
}

TEST(pads_part_nearly_all_contexts_that_collide) {
    size_t before = 0, after = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        static cobra_observations all;
        seed_random(seed);
        for (int i = 0; i < 12; i++)
            add_path(&all,
                     (char[]){'m', (char)('a' + random_below(4)), (char)('e' + random_below(4)),
                              (char)('x' + random_below(2)), '\0'},
                     1 + random_below(1000000));
        size_t count;
        cobra_frame_pad *pads;
        assert_succeeds(pads = cobra_choose_frame_pads(&all.contexts, &all.unphased, is_not_main,
                                                       NULL, &count, &error));
        for (size_t i = 0; i < count; i++)
            assert_true(*pads[i].function != 'm' && *pads[i].function < 'x' &&
                        !(pads[i].bytes % 16));
        before += count_collisions(&all.contexts, NULL, 0);
        after += count_collisions(&all.contexts, pads, count);
        free(pads);
        cobra_observations_clear(&all);
    }
    assert_true(before > 200 && after < before / 10);
}

static int64_t size_of(const char *code, size_t length) {
    uint64_t size;
    cobra_cursor bytes = {(const uint8_t *)code, (const uint8_t *)code + length, false};
    return cobra_prologue_size(bytes, &size) ? (int64_t)size : -1;
}

#define SIZE_OF(literal) size_of(literal, sizeof(literal) - 1)

TEST(a_prologue_tells_where_the_frame_pointer_lies) {
    assert_int_equal(SIZE_OF("\x55\x48\x89\xe5\xe8"), 0);
    assert_int_equal(SIZE_OF("\x55\x48\x89\xe5\x41\x56\x53\x48\x83\xec\x20\x90"), 48);
    assert_int_equal(SIZE_OF("\xf3\x0f\x1e\xfa\x55\x48\x89\xe5\x48\x81\xec\x00\x10\0\0"), 4096);
    assert_int_equal(SIZE_OF("\x55\x48\x89\xe5\x48\x81\xec\x00"), -1);
    assert_int_equal(SIZE_OF("\x53\x48\x83\xec\x20"), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contexts_merge_by_name_into_the_same_bytes_in_any_order),
        cmocka_unit_test(past_the_limit_the_lightest_contexts_give_their_time_to_their_callers),
        cmocka_unit_test(a_malformed_list_is_refused),
        cmocka_unit_test(a_function_and_a_height_give_the_context_and_say_how_surely),
        cmocka_unit_test(only_cycles_that_repeat_at_once_are_folded),
        cmocka_unit_test(pads_part_nearly_all_contexts_that_collide),
        cmocka_unit_test(a_prologue_tells_where_the_frame_pointer_lies),
    };
    return cmocka_run_group_tests(tests, NULL, scratch_clear);
}
