#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "unit.h"

enum { MANY = 10000 };

static void fill_containers(void *arena)
{
    LIST(char *) names = {0};
    struct map map = {0};
    for (int index = 0; index < MANY; index++) {
        char *name = arena_format(arena, "name %d", index);
        APPEND(arena, names, name);
        *map_place(arena, &map, name, strlen(name)) = name;
    }
    assert_int_equal(map.count, MANY);
    FOR_EACH (name, names)
        assert_ptr_equal(map_find(&map, name, strlen(name)), name);
    assert_null(map_find(&map, "name", 4));
}

static void ask_for_too_much(void *arena)
{
    arena_allocate(arena, SIZE_MAX / 2, 4);
}

static void give_up(void *arena)
{
    arena_abandon(arena);
}

TEST(jobs_report_how_they_ended)
{
    struct arena arena = {0};
    assert_int_equal(arena_try(&arena, fill_containers, &arena), ARENA_DONE);
    assert_int_equal(arena_try(&arena, ask_for_too_much, &arena), ARENA_OUT_OF_MEMORY);
    assert_int_equal(arena_try(&arena, give_up, &arena), ARENA_ABANDONED);
    arena_release(&arena);
}

TEST(text_grows_past_its_first_buffer)
{
    struct text text = {0};
    assert_string_equal(text_string(&text), "");
    text_format(&text, "a%1000d", 7);
    text_append(&text, "bc", 1);
    assert_int_equal(text.length, 1002);
    assert_string_equal(text_string(&text) + 999, " 7b");
    text_release(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_report_how_they_ended),
        cmocka_unit_test(text_grows_past_its_first_buffer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
