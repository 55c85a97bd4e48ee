/* The driver works on the program's threads, whose locale and rounding change nothing and are kept. */
#include <fenv.h>
#include <locale.h>
#include <stdlib.h>

#include "driver/fixture.h"

/* 0.7 and the sum both lie just above a float. */
static void constants_are_nearest(void)
{
    static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n.global .f32 x[3] = {0.7};\n"
                              ".entry k() { .reg .f32 %f; st.global.f32 [x + 4], 0.7;\n"
                              "add.rn.f32 %f, 1.0, 0f30800000; st.global.f32 [x + 8], %f; }\n";
    CUmodule module;
    CUfunction function;
    CUdeviceptr x;
    OK(cuModuleLoadData(&module, ptx));
    OK(cuModuleGetFunction(&function, module, "k"));
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    OK(cuModuleGetGlobal(&x, NULL, module, "x"));
    assert_int_equal(word_at(x), 0x3f333333);
    assert_int_equal(word_at(x + 4), 0x3f333333);
    assert_int_equal(word_at(x + 8), 0x3f800000);
}

DRIVER_TEST(the_program_may_round_upward)
{
    fesetround(FE_UPWARD);
    constants_are_nearest();
    assert_int_equal(fegetround(), FE_UPWARD);
}

static void run_in_turkish(void)
{
    constants_are_nearest();
    assert_string_equal(localeconv()->decimal_point, ",");
}

/* It has a decimal comma, and I is not the capital of i. */
TEST(the_program_may_speak_turkish)
{
    char folder[] = "/tmp/cusim-locale-XXXXXX";
    assert_non_null(mkdtemp(folder));
    setenv("LOCPATH", folder, 1);
    bool has_locale = !system("localedef -i tr_TR -f ISO-8859-9 $LOCPATH/tr_TR") && setlocale(LC_ALL, "tr_TR");
    assert_int_equal(system("rm -r $LOCPATH"), 0);
    if (!has_locale)
        fail_msg("cannot make the locale tr_TR; run scripts/install-packages test");
    run_in_process(run_in_turkish, (char *[]){"CUSIM_ENGINE=INTERPRETER", NULL});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_program_may_round_upward),
        cmocka_unit_test(the_program_may_speak_turkish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
