/* Images that come and go, as when libraries are opened and closed, and many threads that use them. */
#include <pthread.h>
#include <stdbool.h>

#include "api/runtime_types.h"
#include "unit.h"

#undef cudaLaunchKernel
#undef cudaMemcpyFromSymbol

enum { THREADS = 8, ROUNDS = 20 };

static const char counter_ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                                  ".visible .global .u32 counter;\n"
                                  ".visible .entry bump() { red.global.add.u32 [counter], 1; ret; }";

/* The addresses of these fields stand for a kernel and a variable. */
struct symbols {
    char bump, counter;
};

static void **register_image(const char *text, struct symbols *symbols)
{
    void **handle = __cudaRegisterFatBinary((void *)text);
    __cudaRegisterFunction(handle, &symbols->bump, NULL, "bump", -1, NULL, NULL, NULL, NULL, NULL);
    __cudaRegisterVar(handle, &symbols->counter, NULL, "counter", 0, sizeof(unsigned), 0, 0);
    __cudaRegisterFatBinaryEnd(handle);
    return handle;
}

static cudaError_t bump(const struct symbols *symbols)
{
    return cudaLaunchKernel(&symbols->bump, (dim3){1, 1, 1}, (dim3){1, 1, 1}, NULL, 0, NULL);
}

static int counter(const struct symbols *symbols)
{
    int value;
    return cudaMemcpyFromSymbol(&value, &symbols->counter, sizeof value, 0, cudaMemcpyDeviceToHost) ? -1 : value;
}

static void *use_shared_and_own_images(void *shared)
{
    struct symbols own;
    bool right = true;
    for (int round = 0; round < ROUNDS; round++) {
        void **handle = register_image(counter_ptx, &own);
        right &= !bump(shared) && !bump(&own) && counter(&own) == 1 && !bump(&own);
        __cudaUnregisterFatBinary(handle);
    }
    return right ? shared : NULL;
}

TEST(threads_race_to_the_first_call_and_the_first_use)
{
    struct symbols shared;
    pthread_t threads[THREADS];
    void **handle = register_image(counter_ptx, &shared);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, use_shared_and_own_images, &shared), 0);
    for (int i = 0; i < THREADS; i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    assert_int_equal(counter(&shared), THREADS * ROUNDS);
    __cudaUnregisterFatBinary(handle);
}

TEST(a_stub_that_two_images_share_outlives_either)
{
    struct symbols symbols;
    void **first = register_image(counter_ptx, &symbols), **second = register_image(counter_ptx, &symbols);
    assert_int_equal(bump(&symbols), cudaSuccess);
    assert_int_equal(counter(&symbols), 1);
    __cudaUnregisterFatBinary(first);
    assert_int_equal(counter(&symbols), 0);
    __cudaUnregisterFatBinary(second);
    assert_int_equal(bump(&symbols), cudaErrorInvalidResourceHandle);
}

TEST(a_bad_image_fails_each_of_its_own_launches_and_no_other)
{
    struct symbols good, bad;
    void **handles[] = {register_image(".version 7.0 nonsense", &bad), register_image(counter_ptx, &good)};
    assert_int_equal(bump(&good), cudaSuccess);
    assert_int_equal(bump(&bad), cudaErrorInvalidPtx);
    assert_int_equal(bump(&bad), cudaErrorInvalidPtx);
    assert_int_equal(counter(&good), 1);
    __cudaUnregisterFatBinary(handles[0]);
    __cudaUnregisterFatBinary(handles[1]);
}

TEST(the_driver_is_found_beside_the_runtime_under_the_sanitizers_too)
{
    int (*get_version)(int *) = NULL, version = 0;
    assert_int_equal(cudaGetDriverEntryPoint("cuDriverGetVersion", (void **)&get_version, 0, NULL), cudaSuccess);
    assert_int_equal(get_version(&version), 0);
    assert_int_equal(version / 1000, CUDART_VERSION / 1000);
}

struct leaving {
    struct symbols symbols;
    void **handle;
    cudaError_t launched;
};

static void launch_and_unregister(void *data, __attribute__((unused)) cudaLogLevel level,
                                  __attribute__((unused)) char *text, __attribute__((unused)) size_t length)
{
    struct leaving *leaving = data;
    leaving->launched = bump(&leaving->symbols);
    __cudaUnregisterFatBinary(leaving->handle);
    leaving->handle = NULL;
}

TEST(a_log_callback_may_call_the_runtime_and_exit)
{
    struct symbols bad;
    struct leaving leaving = {.handle = register_image(counter_ptx, &leaving.symbols)};
    cudaLogsCallbackHandle listener;
    void **handle = register_image(".version 7.0 nonsense", &bad);
    assert_int_equal(cudaLogsRegisterCallback(launch_and_unregister, &leaving, &listener), cudaSuccess);
    assert_int_equal(bump(&bad), cudaErrorInvalidPtx);
    assert_int_equal(leaving.launched, cudaErrorNotPermitted);
    assert_int_equal(cudaLogsUnregisterCallback(listener), cudaSuccess);
    __cudaUnregisterFatBinary(handle);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_race_to_the_first_call_and_the_first_use),
        cmocka_unit_test(a_stub_that_two_images_share_outlives_either),
        cmocka_unit_test(a_bad_image_fails_each_of_its_own_launches_and_no_other),
        cmocka_unit_test(the_driver_is_found_beside_the_runtime_under_the_sanitizers_too),
        cmocka_unit_test(a_log_callback_may_call_the_runtime_and_exit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
