#include <string.h>

#include "bench.h"
#include "unit.h"

enum { HEAP_SIZE = 4 << 20 };

static char *take(uint64_t size, uint64_t alignment)
{
    bench.operand_count = 2;
    bench.operands[0].b64[0] = size;
    bench.operands[1].b64[0] = alignment;
    assert_int_equal(bench_call(builtin_malloc), IR_FAULT_NONE);
    return (char *)bench.results[0].b64[0];
}

static enum ir_fault give(const char *block)
{
    bench.operands[0].b64[0] = (uintptr_t)block;
    return bench_call(builtin_free);
}

TEST(blocks_never_overlap_and_merge_again)
{
    assert_true(services_set_limit(bench.launch.services, SERVICES_HEAP_SIZE, HEAP_SIZE));
    struct {
        char *start;
        size_t size;
    } blocks[100] = {0};
    unsigned refusals = 0;
    for (uint64_t round = 0, seed = 1; round < 4000; round++) {
        size_t slot = random_next(&seed) % COUNT_OF(blocks), alignment = 1 << random_next(&seed) % 9;
        for (size_t i = 0; blocks[slot].start && i < blocks[slot].size; i += 13)
            assert_int_equal(blocks[slot].start[i], slot);
        assert_int_equal(give(blocks[slot].start), IR_FAULT_NONE);
        size_t size = blocks[slot].size = 1 + random_next(&seed) % 90000;
        char *start = blocks[slot].start = take(size, alignment);
        refusals += !start;
        if (start) {
            assert_int_equal((uintptr_t)start % MAXIMUM(alignment, 16), 0);
            assert_in_range(start - bench.memory, 0, HEAP_SIZE - size);
            memset(start, (int)slot, size);
        }
    }
    assert_in_range(refusals, 1, 2000);
    for (size_t slot = 0; slot < COUNT_OF(blocks); slot++)
        give(blocks[slot].start);
    assert_ptr_equal(take(HEAP_SIZE, 16), bench.memory);
    assert_int_equal(bench.allocations, 1);
    assert_false(services_set_limit(bench.launch.services, SERVICES_HEAP_SIZE, 2 * HEAP_SIZE));
}

TEST(impossible_requests_give_null)
{
    services_set_limit(bench.launch.services, SERVICES_HEAP_SIZE, HEAP_SIZE);
    assert_non_null(take(0, 16));
    assert_null(take(HEAP_SIZE + 1, 16));
    assert_null(take(UINT64_MAX, 16));
    assert_null(take(16, UINT64_C(1) << 63));
    assert_null(take(16, 24));
}

TEST(a_heap_that_the_device_cannot_hold_gives_null)
{
    services_set_limit(bench.launch.services, SERVICES_HEAP_SIZE, 2 * sizeof bench.memory);
    assert_null(take(16, 16));
}

TEST(a_bad_free_faults)
{
    services_set_limit(bench.launch.services, SERVICES_HEAP_SIZE, HEAP_SIZE);
    assert_int_equal(give(bench.memory), IR_FAULT_ILLEGAL_ADDRESS);
    char *block = take(64, 16);
    assert_int_equal(give(block + 16), IR_FAULT_ILLEGAL_ADDRESS);
    assert_int_equal(give(block + 2 * HEAP_SIZE), IR_FAULT_ILLEGAL_ADDRESS);
    assert_int_equal(give(block), IR_FAULT_NONE);
    assert_int_equal(give(block), IR_FAULT_ILLEGAL_ADDRESS);
}

/* The answers are those of a GPU. */
TEST(limits_are_rounded_and_clamped)
{
    static const uint64_t asked[] = {1000, 20000001, UINT64_C(1) << 40};
    static const uint64_t given[SERVICES_LIMIT_COUNT][COUNT_OF(asked)] = {
        [SERVICES_PRINTF_SIZE] = {524288, 20000256, 2147483648},
        [SERVICES_HEAP_SIZE] = {4194304, 20054016, 17681179680},
    };
    for (enum services_limit limit = 0; limit < SERVICES_LIMIT_COUNT; limit++) {
        for (size_t i = 0; i < COUNT_OF(asked); i++) {
            assert_true(services_set_limit(bench.launch.services, limit, asked[i]));
            assert_int_equal(services_limit(bench.launch.services, limit), given[limit][i]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BENCH(blocks_never_overlap_and_merge_again),
        ON_BENCH(impossible_requests_give_null),
        ON_BENCH(a_heap_that_the_device_cannot_hold_gives_null),
        ON_BENCH(a_bad_free_faults),
        ON_BENCH(limits_are_rounded_and_clamped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
