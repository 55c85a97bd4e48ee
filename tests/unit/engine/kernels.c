#include "engine/kernels.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device/page_table.h"
#include "events/events.h"

alignas(256) uint32_t near_memory[MEMORY_WORDS];
alignas(256) uint32_t far_memory[MEMORY_WORDS];

static struct {
    _Atomic(const char *) name;
    _Atomic uint64_t amount;
} counts[1 << 16];
static _Atomic size_t count_count;

static void note_count(const char *name, uint64_t amount)
{
    size_t index = count_count++ % COUNT_OF(counts);
    counts[index].name = name;
    counts[index].amount = amount;
}

uint64_t engine_count(const char *text)
{
    uint64_t total = 0;
    for (size_t index = 0; index < MINIMUM(count_count, COUNT_OF(counts)); index++)
        total += counts[index].name && strstr(counts[index].name, text) ? counts[index].amount : 0;
    return total;
}

void engine_forget_counts(void)
{
    count_count = 0;
}

static void finish(struct launch *launch, const struct fault *fault)
{
    struct run *run = (struct run *)launch;
    run->fault = *fault;
    sem_post(&run->finished);
}

void run_start(struct run *run, const char *body, uint32_t blocks, uint32_t threads)
{
    static const uint64_t parameters[] = {NEAR_ADDRESS, FAR_ADDRESS};
    struct text text = {0}, log = {0};
    text_format(&text,
                ".version 8.3 .target sm_90 .address_size 64 .entry test(.param .u64 near, .param .u64 far) {"
                ".reg .b32 %%r<8>, %%thread, %%block; .reg .b64 %%a<4>, %%near, %%far, %%own;"
                ".reg .f32 %%f<4>; .reg .f64 %%d<4>; .reg .pred %%p<4>; .shared .align 16 .b32 tile[256];"
                "ld.param.u64 %%near, [near]; ld.param.u64 %%far, [far]; mov.u32 %%thread, %%tid.x;"
                "mov.u32 %%block, %%ctaid.x; mov.u32 %%r0, %%ntid.x; mad.lo.u32 %%r0, %%block, %%r0, %%thread;"
                "mad.wide.u32 %%own, %%r0, 4, %%near; %s ret; }",
                body);
    *run = (struct run){.launch = {.grid = {blocks, 1, 1},
                                   .block = {threads, 1, 1},
                                   .stack_limit = 1024,
                                   .parameters = parameters,
                                   .multiprocessors = 16,
                                   .resident_blocks = 64,
                                   .finished = finish}};
    struct ptx_source source = {.name = "test", .text = text.characters, .length = text.length};
    if (ptx_load(&source, 1, false, &run->module, &log) != PTX_OK ||
        kernel_create(run->module, ptx_find(run->module, "test")->function, (struct lower_options){.architecture = 90},
                      &run->launch.kernel, &log) != KERNEL_READY)
        fail_msg("%s", text_string(&log));
    text_release(&text);
    text_release(&log);
    sem_init(&run->finished, 0, 0);
    assert_true(engine_start(&run->launch));
}

void run_wait(struct run *run)
{
    sem_wait(&run->finished);
    run->line = run->fault.origin ? run->fault.origin->line : 0;
    kernel_destroy(run->launch.kernel);
    ptx_release(run->module);
}

struct run run_kernel(const char *body, uint32_t blocks, uint32_t threads)
{
    struct run run;
    run_start(&run, body, blocks, threads);
    run_wait(&run);
    return run;
}

int prepare_test(UNUSED void **state)
{
    memset(near_memory, 0, sizeof near_memory);
    memset(far_memory, 0, sizeof far_memory);
    engine_forget_counts();
    return 0;
}

int run_with_each(const struct CMUnitTest *tests, size_t count, char *const (*settings)[4], size_t setting_count)
{
    static struct subscriber subscriber = {.engine_counted = note_count};
    events_subscribe(&subscriber);
    page_table_set((struct extent){NEAR_ADDRESS, sizeof near_memory, (char *)near_memory}, access_for(1));
    page_table_set((struct extent){FAR_ADDRESS, sizeof far_memory, (char *)far_memory}, access_for(1));
    int failures = 0;
    for (size_t index = 0; index < setting_count; index++) {
        int status = 1;
        pid_t child = fork();
        if (!child) {
            for (char *const *setting = settings[index]; *setting; setting++) {
                print_message("%s\n", *setting);
                putenv(*setting);
            }
            return _cmocka_run_group_tests(settings[index][0], tests, count, NULL, NULL);
        }
        waitpid(child, &status, 0);
        failures += status != 0;
    }
    return failures;
}
