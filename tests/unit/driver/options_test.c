/* What the options of a run change: the model, its memory, the number of devices, and the order of streams. */
#include "driver/fixture.h"

enum { MEBIBYTE = 1 << 20 };

DRIVER_TEST(memory_runs_out_where_the_option_says, "CUSIM_MEMORY=64M")
{
    CUdeviceptr first, second;
    size_t available, total;
    OK(cuMemAlloc(&first, 40 * MEBIBYTE));
    OK(cuMemGetInfo(&available, &total));
    assert_true(available == 24 * MEBIBYTE && total == 64 * MEBIBYTE);
    FAILS(cuMemAlloc(&second, available + 1), OUT_OF_MEMORY);
    FAILS(cuMemAllocAsync(&second, available + 1, NULL), OUT_OF_MEMORY);
    OK(cuMemAllocManaged(&second, 2 * total, CU_MEM_ATTACH_GLOBAL));
    OK(cuMemAllocAsync(&second, available, NULL));
    OK(cuMemFreeAsync(second, NULL));
    /* A pool gives back what it does not use. */
    OK(cuMemAlloc(&second, available));
}

DRIVER_TEST(a_variable_larger_than_the_memory_fails_the_load, "CUSIM_MEMORY=64M")
{
    static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n.global .b8 x[1073741824];\n";
    FAILS(cuModuleLoadData(&(CUmodule){0}, ptx), OUT_OF_MEMORY);
}

DRIVER_TEST(a_pool_shares_freed_memory_only_in_stream_order)
{
    CUstream own, other;
    CUdeviceptr first, second, third;
    OK(cuStreamCreate(&own, 0));
    OK(cuStreamCreate(&other, 0));
    OK(cuMemAllocAsync(&first, 1000, own));
    hold_stream(own);
    OK(cuMemFreeAsync(first, own));
    FAILS(cuMemFreeAsync(first, own), INVALID_VALUE);
    OK(cuMemAllocAsync(&second, 1000, other));
    OK(cuMemAllocAsync(&third, 900, own));
    assert_true(second != first && third == first);
    release_streams();
    OK(cuCtxSynchronize());
    OK(cuMemsetD8(third, 0, 900));
}

DRIVER_TEST(a_model_refuses_what_its_gpu_lacks, "CUSIM_DEVICE=gtx1080")
{
    CUfunction function = load_append();
    CUdeviceptr word = new_word(0);
    CUlaunchAttribute cluster = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {2, 1, 1}};
    CUlaunchConfig config = {2, 1, 1, 1, 1, 1, .attrs = &cluster, .numAttrs = 1};
    FAILS(cuLaunchKernelEx(&config, function, (void *[]){&word, &word}, NULL), INVALID_CLUSTER_SIZE);
    FAILS(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 49153), INVALID_VALUE);
    FAILS(cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 0), UNSUPPORTED_LIMIT);
    FAILS(cuStreamWaitValue32(NULL, word, 0, CU_STREAM_WAIT_VALUE_NOR), NOT_SUPPORTED);
    FAILS(cuModuleLoadData(&(CUmodule){0}, ".version 7.0\n.target sm_80\n.address_size 64\n"), INVALID_PTX);
    assert_said("--device a100");
}

DRIVER_TEST(devices_that_are_no_peers_still_copy, "CUSIM_DEVICE=rtx4090", "CUSIM_DEVICES=2")
{
    int can;
    CUcontext first = use_device(0);
    CUdeviceptr source = new_word(5);
    CUcontext second = use_device(1);
    CUdeviceptr target = new_word(0);
    OK(cuDeviceCanAccessPeer(&can, 1, 0));
    assert_false(can);
    FAILS(cuCtxEnablePeerAccess(first, 0), PEER_ACCESS_UNSUPPORTED);
    OK(cuMemcpy3DPeer(&(CUDA_MEMCPY3D_PEER){.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                            .srcDevice = source,
                                            .srcContext = first,
                                            .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                            .dstDevice = target,
                                            .dstContext = second,
                                            .WidthInBytes = 4,
                                            .Height = 1,
                                            .Depth = 1}));
    assert_int_equal(word_at(target), 5);
}

DRIVER_TEST(a_kernel_reaches_a_peer_only_while_it_may, "CUSIM_DEVICES=2")
{
    CUevent event;
    CUcontext owner = use_device(0);
    CUdeviceptr early = new_word(1);
    CUfunction own_append = load_append();
    OK(cuEventCreate(&event, 0));
    hold_stream(NULL);
    OK(append(own_append, early, 2, NULL));
    OK(cuEventRecord(event, NULL));

    use_device(1);
    CUfunction function = load_append();
    FAILS(append(own_append, early, 9, NULL), INVALID_HANDLE);
    OK(cuCtxEnablePeerAccess(owner, 0));
    FAILS(cuCtxEnablePeerAccess(owner, 0), PEER_ACCESS_ALREADY_ENABLED);
    OK(cuStreamWaitEvent(NULL, event, 0));
    OK(append(function, early, 3, NULL));
    release_streams();
    assert_int_equal(word_at(early), 123);

    OK(cuCtxDisablePeerAccess(owner));
    FAILS(cuCtxDisablePeerAccess(owner), PEER_ACCESS_NOT_ENABLED);
    OK(append(function, early, 4, NULL));
    FAILS(cuCtxSynchronize(), ILLEGAL_ADDRESS);
    assert_said("enable peer access");
    use_device(0);
    assert_int_equal(word_at(early), 123);
}

DRIVER_TEST(a_pool_has_its_own_peers, "CUSIM_DEVICES=2")
{
    CUmemoryPool pool;
    CUdeviceptr word;
    CUmemAccessDesc access = {{.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 1}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    OK(cuDeviceGetMemPool(&pool, 0));
    OK(cuMemAllocAsync(&word, 4, NULL));
    OK(cuMemcpyHtoD(word, &(unsigned){1}, 4));
    OK(cuMemPoolSetAccess(pool, &access, 1));
    use_device(1);
    OK(append(load_append(), word, 2, NULL));
    assert_int_equal(word_at(word), 12);
}

DRIVER_TEST(visible_devices_are_renumbered, "CUSIM_DEVICES=4", "CUDA_VISIBLE_DEVICES=3,1,7,0")
{
    int count;
    char bus[16];
    CUdevice device;
    OK(cuDeviceGetCount(&count));
    assert_int_equal(count, 2);
    OK(cuDeviceGetPCIBusId(bus, sizeof bus, 0));
    assert_string_equal(bus, "0000:03:06.0");
    OK(cuDeviceGetByPCIBusId(&device, "1:6.0"));
    assert_int_equal(device, 1);
}

DRIVER_TEST(a_blocking_launch_reports_its_own_fault, "CUDA_LAUNCH_BLOCKING=1")
{
    FAILS(append(load_append(), 0, 1, NULL), ILLEGAL_ADDRESS);
    assert_said("null pointer");
}

static void note_digit(void *digit)
{
    static unsigned order;
    *(unsigned *)digit = order++;
}

DRIVER_TEST(shuffling_reorders_only_independent_work, "CUSIM_SHUFFLE=1")
{
    CUstream streams[2];
    CUfunction function = load_append();
    CUdeviceptr word = new_word(0);
    unsigned places[2], overtakings = 0;
    for (int i = 0; i < 2; i++)
        OK(cuStreamCreate(&streams[i], 0));
    for (int round = 0; round < 100; round++) {
        OK(cuMemsetD32(word, 0, 1));
        hold_stream(NULL);
        for (int i = 0; i < 2; i++)
            OK(cuLaunchHostFunc(streams[i], note_digit, &places[i]));
        OK(append(function, word, 1, streams[0]));
        OK(append(function, word, 2, streams[0]));
        OK(append(function, word, 3, NULL));
        release_streams();
        assert_int_equal(word_at(word), 123);
        overtakings += places[1] < places[0];
    }
    assert_in_range(overtakings, 1, 99);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_runs_out_where_the_option_says),
        cmocka_unit_test(a_variable_larger_than_the_memory_fails_the_load),
        cmocka_unit_test(a_pool_shares_freed_memory_only_in_stream_order),
        cmocka_unit_test(a_model_refuses_what_its_gpu_lacks),
        cmocka_unit_test(devices_that_are_no_peers_still_copy),
        cmocka_unit_test(a_kernel_reaches_a_peer_only_while_it_may),
        cmocka_unit_test(a_pool_has_its_own_peers),
        cmocka_unit_test(visible_devices_are_renumbered),
        cmocka_unit_test(a_blocking_launch_reports_its_own_fault),
        cmocka_unit_test(shuffling_reorders_only_independent_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
