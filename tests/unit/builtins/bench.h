/* Calls built-ins without the engine. A kernel's memory is one array, and its addresses are the host's. */
#pragma once
#include "engine/builtins/builtin.h"
#include "engine/builtins/services.h"

struct bench {
    struct launch launch;
    uint32_t active;
    union lanes operands[4], results[4];
    uint32_t operand_count;
    unsigned allocations;
    size_t used;
    _Alignas(4096) char memory[4 << 20];
};

extern struct bench bench;

/* As cmocka's setup and teardown. Lane 0 is active at first. */
int bench_open(void **state);
int bench_close(void **state);
#define ON_BENCH(test) cmocka_unit_test_setup_teardown(test, bench_open, bench_close)

uint64_t bench_store(const void *bytes, size_t size);
uint64_t bench_string(const char *string);
enum ir_fault bench_call(void (*builtin)(const struct ir_call *call));
