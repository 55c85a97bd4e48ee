#include "base/settings.h"

#include <stdlib.h>
#include <string.h>

#include "unit.h"

static bool parse(const char *variable, const char *text, struct settings *values)
{
    const struct setting *setting = setting_table;
    while (strcmp(setting->variable, variable))
        setting++;
    return setting_parse(setting, text, values);
}

TEST(sizes_take_binary_units_and_fractions)
{
    static const struct {
        const char *text;
        uint64_t size;
    } cases[] = {
        {"4096", 4096},       {"7B", 7},           {"3k", 3 << 10},       {"512M", 512 << 20},
        {"1.5G", 3ULL << 29}, {"8GB", 8ULL << 30}, {"2 GiB", 2ULL << 30}, {"4T", 4ULL << 40},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct settings values = {0};
        assert_true(parse("CUSIM_MEMORY", cases[index].text, &values));
        assert_int_equal(values.memory, cases[index].size);
    }
}

TEST(a_refused_value_changes_nothing)
{
    static const char *const cases[][2] = {
        {"CUSIM_MEMORY", "0"},         {"CUSIM_MEMORY", "-1"},  {"CUSIM_MEMORY", "G"},
        {"CUSIM_MEMORY", "1Q"},        {"CUSIM_MEMORY", "1e9"}, {"CUSIM_MEMORY", "16777216T"},
        {"CUSIM_DEVICES", "0"},        {"CUSIM_DEVICES", "17"}, {"CUSIM_THREADS", "4294967297"},
        {"CUSIM_THREADS", "2x"},       {"CUSIM_SHUFFLE", "-3"}, {"CUSIM_SHUFFLE", "18446744073709551616"},
        {"CUSIM_ENGINE", "interpret"}, {"CUSIM_QUIET", "2"},    {"CUSIM_DEVICE", ""},
        {"CUSIM_MEMORY", "4097G"},
    };
    static const struct settings untouched;
    static struct settings values;
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        assert_false(parse(cases[index][0], cases[index][1], &values));
        assert_memory_equal(&values, &untouched, sizeof values);
    }
}

TEST(variables_are_read_and_the_first_bad_one_is_named)
{
    clearenv();
    setenv("CUSIM_DEVICE", "", 1);
    setenv("CUSIM_ENGINE", "fast", 1);
    setenv("CUSIM_THREADS", "many", 1);
    setenv("CUSIM_SHUFFLE", "0", 1);
    setenv("CUSIM_QUIET", "0", 1);
    setenv("CUSIM_STATS", "yes", 1);
    assert_string_equal(settings()->device, "h100");
    assert_true(settings()->shuffle);
    assert_false(settings()->quiet);
    assert_true(settings()->stats);
    assert_string_equal(settings()->error, "CUSIM_ENGINE is 'fast', but it must be auto, interpreter or jit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_take_binary_units_and_fractions),
        cmocka_unit_test(a_refused_value_changes_nothing),
        cmocka_unit_test(variables_are_read_and_the_first_bad_one_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
