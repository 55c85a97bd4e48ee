#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/pattern.h"
#include "unit.h"

TEST(a_folder_that_is_here_is_judged_by_what_it_holds)
{
    static const char *const folders[] = {"project", "project/cuda", "project/cuda/include"};
    const char *header = "project/cuda/include/warp_intrinsics.hpp", *mark = "project/cuda/include/cuda_runtime_api.h";
    char root[] = P_tmpdir "/cusim-test-XXXXXX";
    assert_non_null(mkdtemp(root));
    assert_int_equal(chdir(root), 0);
    assert_true(source_is_of_library(header));

    for (size_t index = 0; index < COUNT_OF(folders); index++)
        assert_int_equal(mkdir(folders[index], S_IRWXU), 0);
    assert_int_equal(close(creat(header, S_IRUSR)), 0);
    assert_false(source_is_of_library(header));

    assert_int_equal(close(creat(mark, S_IRUSR)), 0);
    assert_true(source_is_of_library(header));

    assert_int_equal(unlink(header) | unlink(mark), 0);
    for (size_t index = COUNT_OF(folders); index--;)
        assert_int_equal(rmdir(folders[index]), 0);
    assert_int_equal(rmdir(root), 0);
}

TEST(a_file_that_is_not_here_is_judged_by_its_name)
{
    assert_true(source_is_of_library("/absent/toolkit/bin/../include/cuda_fp16.hpp"));
    assert_true(source_is_of_library("/absent/lib/python3.13/site-packages/nvidia/cu13/include/cuda_fp16.hpp"));
    assert_true(source_is_of_library("/absent/toolkit/include/cuda_runtime.h"));
    assert_false(source_is_of_library("/absent/home/nvidia/solver/include/kernels.cuh"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_folder_that_is_here_is_judged_by_what_it_holds),
        cmocka_unit_test(a_file_that_is_not_here_is_judged_by_its_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
