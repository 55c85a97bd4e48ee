#include <pthread.h>

#include "driver/fixture.h"

enum { THREADS = 8, ROUNDS = 40, LARGE = 256 << 10 };

static void run_threads(void *(*work)(void *))
{
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, (void *)i), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static CUkernel kernel;

static void add_one(void *word)
{
    ++*(unsigned *)word;
}

/* One word passes through every kind of work, in two streams. */
static void *use_everything(void *index)
{
    CUstream own, mine = CU_STREAM_PER_THREAD;
    CUevent event;
    unsigned *pinned;
    use_device((int)((uintptr_t)index % 2));
    OK(cuEventCreate(&event, 0));
    OK(cuMemAllocHost((void **)&pinned, LARGE));
    for (unsigned round = 0; round < ROUNDS; round++) {
        CUdeviceptr pooled, plain = new_word(round);
        OK(cuStreamCreate(&own, round % 2));
        OK(cuMemAllocAsync(&pooled, LARGE, own));
        OK(cuMemcpyDtoDAsync(pooled, plain, 4, own));
        OK(append((CUfunction)kernel, pooled, 1, own));
        OK(cuEventRecord(event, own));
        OK(cuStreamDestroy(own));
        OK(cuStreamWaitEvent(mine, event, 0));
        OK(append(round % 8 ? (CUfunction)kernel : load_append(), pooled, 2, mine));
        OK(cuMemcpyDtoHAsync(pinned, pooled, round % 2 ? LARGE : 4, mine));
        OK(cuLaunchHostFunc(mine, add_one, pinned));
        OK(cuMemFreeAsync(pooled, mine));
        OK(round % 3 ? cuStreamSynchronize(mine) : cuCtxSynchronize());
        assert_int_equal(*pinned, round * 100 + 13);
        OK(cuMemFree(plain));
    }
    OK(cuMemFreeHost(pinned));
    return NULL;
}

DRIVER_TEST(threads_share_contexts_pools_and_kernels, "CUSIM_DEVICES=2")
{
    CUlibrary library;
    OK(cuLibraryLoadData(&library, append_ptx, NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&kernel, library, "append"));
    run_threads(use_everything);
    OK(cuLibraryUnload(library));
}

/* Each thread captures and launches again, while its earlier launches still run. */
static void *capture_and_launch(UNUSED void *index)
{
    CUstream mine = CU_STREAM_PER_THREAD;
    CUgraphExec executable = NULL;
    unsigned calls = 0;
    use_device(0);
    CUdeviceptr word, scratch;
    OK(cuMemAlloc(&word, sizeof(unsigned)));
    for (unsigned round = 0; round < ROUNDS; round++) {
        CUgraph graph;
        OK(cuStreamBeginCapture(mine, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
        OK(cuMemAllocAsync(&scratch, LARGE, mine));
        OK(cuMemsetD32Async(scratch, round, LARGE / sizeof round, mine));
        OK(append((CUfunction)kernel, scratch, 1, mine));
        OK(cuMemcpyDtoDAsync(word, scratch, sizeof round, mine));
        OK(cuMemFreeAsync(scratch, mine));
        OK(cuLaunchHostFunc(mine, add_one, &calls));
        OK(cuStreamEndCapture(mine, &graph));
        OK(round ? cuGraphExecUpdate(executable, graph, &(CUgraphExecUpdateResultInfo){0})
                 : cuGraphInstantiate(&executable, graph, 0));
        OK(cuGraphDestroy(graph));
        OK(cuGraphLaunch(executable, mine));
    }
    OK(cuGraphExecDestroy(executable));
    unsigned last;
    OK(cuMemcpyDtoHAsync(&last, word, sizeof last, mine));
    OK(cuStreamSynchronize(mine));
    assert_int_equal(last, (ROUNDS - 1) * 10 + 1);
    assert_int_equal(calls, ROUNDS);
    return NULL;
}

DRIVER_TEST(threads_capture_and_update_their_own_graphs)
{
    CUlibrary library;
    OK(cuLibraryLoadData(&library, append_ptx, NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&kernel, library, "append"));
    run_threads(capture_and_launch);
}

/* Any call may find that its context has just been reset, but none may crash or hang. */
static void *race_with_resets(void *index)
{
    for (unsigned round = 0; round < 5 * ROUNDS; round++) {
        CUstream stream = NULL;
        CUevent event = NULL;
        CUdeviceptr memory = 0;
        use_device(0);
        cuStreamCreate(&stream, 0);
        cuEventCreate(&event, 0);
        cuMemAlloc(&memory, 4);
        cuLaunchKernel((CUfunction)kernel, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
        cuEventRecord(event, CU_STREAM_PER_THREAD);
        cuEventSynchronize(event);
        cuStreamSynchronize(stream);
        cuMemFree(memory);
        if ((round + (uintptr_t)index) % 8 == 0)
            OK(cuDevicePrimaryCtxReset(0));
    }
    return NULL;
}

DRIVER_TEST(a_context_may_be_reset_under_other_threads)
{
    CUlibrary library;
    size_t available, total;
    OK(cuLibraryLoadData(&library,
                         ".version 6.0\n.target sm_50\n.address_size 64\n.global .u32 v;\n.entry idle() { ret; }", NULL,
                         NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&kernel, library, "idle"));
    run_threads(race_with_resets);
    OK(cuDevicePrimaryCtxReset(0));
    use_device(0);
    OK(cuMemGetInfo(&available, &total));
    assert_int_equal(available, total);
}

DRIVER_TEST(a_long_queue_runs_in_order)
{
    enum { LENGTH = 20000 };
    CUfunction function = load_append();
    CUdeviceptr word = new_word(0);
    for (unsigned i = 0; i < LENGTH; i++) {
        OK(cuStreamWaitValue32(NULL, word, i, CU_STREAM_WAIT_VALUE_EQ));
        OK(append(function, word, 0, NULL));
        OK(cuStreamWriteValue32(NULL, word, i + 1, 0));
    }
    assert_int_equal(word_at(word), LENGTH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_contexts_pools_and_kernels),
        cmocka_unit_test(threads_capture_and_update_their_own_graphs),
        cmocka_unit_test(a_context_may_be_reset_under_other_threads),
        cmocka_unit_test(a_long_queue_runs_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
