/* What the linker keeps from one call to the next. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "driver/fixture.h"

static CUresult add_text(CUlinkState link, const char *ptx, const char *name)
{
    return cuLinkAddData(link, CU_JIT_INPUT_PTX, (void *)ptx, strlen(ptx) + 1, name, 0, NULL, NULL);
}

DRIVER_TEST(only_the_values_of_its_outputs_must_outlast_the_call)
{
    char log[256];
    CUlinkState link;
    CUjit_option *options = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    options[0] = CU_JIT_ERROR_LOG_BUFFER;
    options[1] = CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES;
    void *values[] = {log, (void *)sizeof log};
    OK(cuLinkCreate(2, options, values, &link));
    assert_int_equal(mprotect(options, 1, PROT_NONE), 0);
    FAILS(add_text(link, ".version 6.0 x", "a"), INVALID_PTX);
    assert_int_equal((size_t)values[1], strlen(log) + 1);
    /* The first message's size does not limit the second. */
    char name[100] = "";
    FAILS(add_text(link, ".version 6.0 x", memset(name, 'b', sizeof name - 1)), INVALID_PTX);
    assert_non_null(strstr(log, name));
}

/* A fat binary of one PTX image, as nvcc -rdc puts it in an object file. */
static void assemble_container(FILE *assembler, const char *ptx)
{
    (void)fprintf(assembler, ".long 0xba55ed50; .short 1, 16; .quad 3f - 1f\n"
                             "1: .short 1, 0x101; .long 64; .quad 3f - 2f; .zero 12; .long 50; .zero 32\n2:\n");
    for (; *ptx; ptx++)
        (void)fprintf(assembler, ".byte %d\n", *ptx);
    (void)fprintf(assembler, ".byte 0; .balign 8, 0\n3:\n");
}

DRIVER_TEST(an_input_that_fails_leaves_none_of_its_units)
{
    char path[32], command[64];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", memfd_create("object", 0));
    (void)snprintf(command, sizeof command, "as -o %s", path);
    FILE *assembler = popen(command, "w");
    if (!assembler)
        abort();
    (void)fprintf(assembler, ".section __nv_relfatbin, \"a\"\n");
    assemble_container(assembler, append_ptx);
    assemble_container(assembler, ".version 6.0 x");
    assert_int_equal(pclose(assembler), 0);

    CUlinkState link;
    OK(cuLinkCreate(0, NULL, NULL, &link));
    FAILS(cuLinkAddFile(link, CU_JIT_INPUT_OBJECT, path, 0, NULL, NULL), INVALID_PTX);
    OK(add_text(link, append_ptx, "append"));
    FAILS(add_text(link, append_ptx, "again"), INVALID_SOURCE);
    OK(cuLinkComplete(link, &(void *){0}, NULL));
}

static CUresult add_definition(CUlinkState link, const char *linkage, unsigned number)
{
    char ptx[128];
    (void)snprintf(ptx, sizeof ptx, ".version 6.0\n.target sm_50\n.address_size 64\n%s .func f%u() { ret; }\n", linkage,
                   number);
    return add_text(link, ptx, "unit");
}

DRIVER_TEST(a_clash_with_any_earlier_input_is_found_at_once)
{
    CUlinkState link;
    OK(cuLinkCreate(0, NULL, NULL, &link));
    for (unsigned i = 0; i < 1000; i++)
        OK(add_definition(link, ".visible", i));
    OK(add_definition(link, ".weak", 7));
    OK(add_definition(link, "", 7));
    FAILS(add_definition(link, ".visible", 7), INVALID_SOURCE);
    assert_said("'f7' is defined twice");
    FAILS(add_text(link, ".version 8.7\n.target sm_120\n.address_size 64\n", "newer"), INVALID_PTX);
    OK(cuLinkComplete(link, &(void *){0}, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_values_of_its_outputs_must_outlast_the_call),
        cmocka_unit_test(an_input_that_fails_leaves_none_of_its_units),
        cmocka_unit_test(a_clash_with_any_earlier_input_is_found_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
