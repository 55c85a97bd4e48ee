#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"
#include "unit.h"

/* What a flush writes to this descriptor. */
static const char *flushed(int descriptor)
{
    static char text[128 << 10];
    int file = memfd_create("output", 0), saved = dup(descriptor);
    if (file < 0 || saved < 0)
        return "no descriptors left";
    fflush(NULL);
    dup2(file, descriptor);
    services_flush(bench.launch.services);
    dup2(saved, descriptor);
    close(saved);
    text[pread(file, text, sizeof text - 1, 0)] = '\0';
    close(file);
    return text;
}

static enum ir_fault print(const char *format, const void *arguments, size_t size)
{
    bench.operands[0].b64[0] = bench_string(format);
    bench.operands[1].b64[0] = arguments ? bench_store(arguments, size) : 0;
    return bench_call(builtin_print);
}

TEST(arguments_are_aligned_to_their_size)
{
    struct {
        int letter;
        double real;
        int width, precision;
        uint64_t string;
        int half;
        long long large;
    } arguments = {'x', 1.5, -5, 2, bench_string("text"), 0x18000, -(1LL << 40)};
    assert_int_equal(print("%c %+06.2f [%*.*s] %hd %lld 100%%", &arguments, sizeof arguments), IR_FAULT_NONE);
    assert_int_equal(bench.results[0].b32[0], 7);
    assert_string_equal(flushed(STDOUT_FILENO), "x +01.50 [te   ] -32768 -1099511627776 100%");
    assert_string_equal(flushed(STDOUT_FILENO), "");
}

TEST(a_format_cannot_harm_the_host)
{
    uint64_t zeros[2] = {0};
    print("%n %1$s %m %ls %--++00d %", zeros, sizeof zeros);
    print(" %s %d", NULL, 0);
    assert_string_equal(flushed(STDOUT_FILENO), "%n %1$s %m (null) +0 % %s %d");
    assert_int_equal(print("%s", &(uint64_t){8}, 8), IR_FAULT_ILLEGAL_ADDRESS);
    assert_string_equal(flushed(STDOUT_FILENO), "");

    static const char alphabet[] = "%%%%#-+ .hlLzdsxfpnc$x1";
    uint64_t seed = 1, strings[40];
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        strings[i] = (uintptr_t)bench.memory;
    for (int round = 0; round < 300; round++) {
        char format[100] = {0};
        for (size_t i = 0; i < sizeof format - 1; i++)
            format[i] = alphabet[random_next(&seed) % (sizeof alphabet - 1)];
        assert_int_equal(print(format, strings, sizeof strings), IR_FAULT_NONE);
        assert_in_range(bench.results[0].b32[0], 0, 32);
    }
    flushed(STDOUT_FILENO);
}

TEST(a_string_is_read_no_further_than_needed)
{
    char *end = bench.memory + sizeof bench.memory;
    memset(end - (100 << 10), 'x', 100 << 10);
    assert_int_equal(print("%.3s", &(uint64_t){(uintptr_t)end - 3}, 8), IR_FAULT_NONE);
    assert_string_equal(flushed(STDOUT_FILENO), "xxx");
    assert_int_equal(print("%s", &(uint64_t){(uintptr_t)end - 3}, 8), IR_FAULT_ILLEGAL_ADDRESS);
    uint64_t long_strings[] = {(uintptr_t)end - (100 << 10), (uintptr_t)end - (100 << 10)};
    assert_int_equal(print("%s%s", long_strings, sizeof long_strings), IR_FAULT_NONE);
    assert_non_null(strstr(flushed(STDERR_FILENO), "64 KiB"));
}

TEST(a_full_buffer_loses_the_oldest)
{
    assert_true(services_set_limit(bench.launch.services, SERVICES_PRINTF_SIZE, 1024));
    for (int i = 0; i < 20000; i++, bench.used = 0)
        print("%d,", &i, sizeof i);
    const char *text = flushed(STDOUT_FILENO);
    assert_null(strstr(text, ",500,"));
    assert_non_null(strstr(text, "19998,19999,"));
    assert_false(services_set_limit(bench.launch.services, SERVICES_PRINTF_SIZE, 4096));
    assert_int_equal(services_limit(bench.launch.services, SERVICES_PRINTF_SIZE), 512 << 10);
}

TEST(each_failing_thread_reports_its_assertion)
{
    bench.active = 1 << 3 | 1 << 9;
    FOR_EACH_BIT (lane, bench.active) {
        bench.operands[0].b64[lane] = bench_string("x %s 2");
        bench.operands[1].b64[lane] = bench_string("a.cu");
        bench.operands[2].b32[lane] = 12;
        bench.operands[3].b64[lane] = bench_string("void k()");
    }
    assert_int_equal(bench_call(builtin_assert_fail), IR_FAULT_ASSERT);
    assert_string_equal(flushed(STDERR_FILENO),
                        "a.cu:12: void k(): block: [0,1,0], thread: [3,0,0] Assertion `x %s 2` failed.\n"
                        "a.cu:12: void k(): block: [0,1,0], thread: [9,0,0] Assertion `x %s 2` failed.\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BENCH(arguments_are_aligned_to_their_size),       ON_BENCH(a_format_cannot_harm_the_host),
        ON_BENCH(a_string_is_read_no_further_than_needed),   ON_BENCH(a_full_buffer_loses_the_oldest),
        ON_BENCH(each_failing_thread_reports_its_assertion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
