/* Runs short kernels straight on the engine. */
#pragma once
#include <semaphore.h>

#include "engine/engine.h"
#include "unit.h"

/* Two runs of device memory, far apart, and zeroed before each test. */
enum { MEMORY_WORDS = 1 << 16 };
#define NEAR_ADDRESS UINT64_C(0x700000000000)
#define FAR_ADDRESS UINT64_C(0x710000000000)
extern uint32_t near_memory[MEMORY_WORDS], far_memory[MEMORY_WORDS];

struct run {
    struct launch launch;
    struct ptx_module *module;
    sem_t finished;
    struct fault fault;
    uint32_t line; /* Of the fault, within the body. */
};

/* The body finds %near, %far, %thread and %block set, and %own at the thread's word of near memory.
 * %r<8>, %a<4>, %f<4>, %d<4> and %p<4> are free. */
void run_start(struct run *run, const char *body, uint32_t blocks, uint32_t threads);
void run_wait(struct run *run);
struct run run_kernel(const char *body, uint32_t blocks, uint32_t threads);

/* What the engine has counted under a name that holds this text, since it was last forgotten. */
uint64_t engine_count(const char *text);

void engine_forget_counts(void);

int prepare_test(void **state);
#define ENGINE_TEST(name) cmocka_unit_test_setup(name, prepare_test)
/* Runs the tests in a process for each of the settings, which are "VARIABLE=value" lists that end in NULL. */
int run_with_each(const struct CMUnitTest *tests, size_t count, char *const (*settings)[4], size_t setting_count);
