/* A container's share of the processors, from files laid out as each version of cgroups has them. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/threads.h"
#include "unit.h"

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    if (!file)
        abort();
    (void)fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

TEST(a_quota_of_either_version_is_rounded_up)
{
    char folder[] = "/tmp/cusim-groups-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    assert_int_equal(processors_in_quota(folder), UINT64_MAX);

    put("cpu.max", "max 100000\n");
    assert_int_equal(processors_in_quota(folder), UINT64_MAX);
    put("cpu.max", "150000 100000\n");
    assert_int_equal(processors_in_quota(folder), 2);
    assert_int_equal(remove("cpu.max"), 0);

    assert_int_equal(mkdir("cpu", S_IRWXU), 0);
    put("cpu/cpu.cfs_period_us", "50000\n");
    put("cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(processors_in_quota(folder), UINT64_MAX);
    put("cpu/cpu.cfs_quota_us", "125000\n");
    assert_int_equal(processors_in_quota(folder), 3);

    const char *made[] = {"cpu/cpu.cfs_period_us", "cpu/cpu.cfs_quota_us", "cpu", folder};
    for (size_t i = 0; i < COUNT_OF(made); i++)
        assert_int_equal(remove(made[i]), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_quota_of_either_version_is_rounded_up)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
