/* Mistakes that may crash a GPU's driver, and that get a status and a message here. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/fixture.h"

DRIVER_TEST(stale_and_foreign_handles_are_refused)
{
    CUstream stream, successor;
    CUevent event;
    CUmodule module;
    CUfunction function = load_append();
    CUdeviceptr word = new_word(0);
    OK(cuStreamCreate(&stream, 0));
    OK(cuEventCreate(&event, 0));
    OK(cuStreamDestroy(stream));
    OK(cuStreamCreate(&successor, 0));
    FAILS(cuStreamQuery(stream), INVALID_HANDLE);
    FAILS(cuStreamDestroy(stream), INVALID_HANDLE);
    FAILS(cuStreamQuery((CUstream)event), INVALID_HANDLE);
    FAILS(cuEventRecord((CUevent)&module, successor), INVALID_HANDLE);
    FAILS(cuCtxSetCurrent((CUcontext)successor), INVALID_CONTEXT);
    FAILS(cuMemPoolTrimTo((CUmemoryPool)event, 0), INVALID_VALUE);
    FAILS(cuMemRelease((uintptr_t)event), INVALID_VALUE);
    OK(cuFuncGetModule(&module, function));
    OK(cuModuleUnload(module));
    FAILS(cuModuleUnload(module), INVALID_HANDLE);
    FAILS(append(function, word, 1, NULL), INVALID_HANDLE);
}

DRIVER_TEST(a_context_takes_all_that_it_owns_with_it)
{
    CUcontext context;
    CUstream stream;
    CUevent event;
    size_t before, after, total;
    OK(cuMemGetInfo(&before, &total));
    OK(cuCtxCreate(&context, NULL, 0, 0));
    CUfunction function = load_append();
    CUdeviceptr word = new_word(0);
    OK(cuStreamCreate(&stream, 0));
    OK(cuEventCreate(&event, 0));
    OK(append(function, word, 1, stream));
    OK(cuCtxPushCurrent(context));
    OK(cuCtxDestroy(context));
    FAILS(cuCtxSynchronize(), CONTEXT_IS_DESTROYED);
    OK(cuCtxPopCurrent(NULL));
    FAILS(cuCtxDestroy(context), INVALID_CONTEXT);
    FAILS(cuStreamSynchronize(stream), INVALID_HANDLE);
    FAILS(cuEventQuery(event), INVALID_HANDLE);
    FAILS(append(function, word, 1, NULL), INVALID_HANDLE);
    FAILS(cuMemFree(word), INVALID_VALUE);
    assert_said("freed before");
    OK(cuMemGetInfo(&after, &total));
    assert_int_equal(after, before);
}

DRIVER_TEST(a_bad_host_pointer_fails_the_copy)
{
    size_t page = sysconf(_SC_PAGESIZE);
    CUdeviceptr device, freed = new_word(0);
    char *pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
    OK(cuMemAlloc(&device, 2 * page));
    OK(cuMemFree(freed));
    OK(cuMemcpyHtoD(device, pages, page));
    FAILS(cuMemcpyHtoD(device, pages, page + 1), INVALID_VALUE);
    assert_said("not memory that the host can read");
    FAILS(cuMemcpyDtoH(pages, device, 1), INVALID_VALUE);
    assert_said("not memory that the host can write");
    FAILS(cuMemcpy(device, freed, 4), INVALID_VALUE);
    FAILS(cuMemHostRegister(pages, 2 * page, CU_MEMHOSTREGISTER_READ_ONLY), INVALID_VALUE);
    FAILS(cuModuleLoadData(&(CUmodule){0}, pages + page), INVALID_VALUE);
}

DRIVER_TEST(sizes_that_overflow_are_refused)
{
    CUdeviceptr device = new_word(0), address;
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                          .srcDevice = device,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = device,
                          .WidthInBytes = 4,
                          .Height = (SIZE_MAX >> 2) + 2,
                          .Depth = 1};
    FAILS(cuMemcpy3D(&copy), INVALID_VALUE);
    FAILS(cuMemcpyDtoD(device, device, SIZE_MAX), INVALID_VALUE);
    FAILS(cuMemsetD32(device, 0, (SIZE_MAX >> 2) + 2), INVALID_VALUE);
    FAILS(cuMemsetD2D8(device, (SIZE_MAX >> 1) + 1, 0, 1, 3), INVALID_VALUE);
    FAILS(cuMemAllocPitch(&address, &(size_t){0}, SIZE_MAX, 1, 4), OUT_OF_MEMORY);
    FAILS(cuMemAllocAsync(&address, SIZE_MAX, NULL), OUT_OF_MEMORY);
    FAILS(cuMemAllocManaged(&address, SIZE_MAX, CU_MEM_ATTACH_GLOBAL), OUT_OF_MEMORY);
    FAILS(cuMemAddressReserve(&address, 2 << 20, (SIZE_MAX >> 1) + 1, 0, 0), OUT_OF_MEMORY);
}

DRIVER_TEST(wrong_ipc_handles_are_refused)
{
    CUipcMemHandle handle;
    CUipcEventHandle event_handle;
    CUdeviceptr address;
    OK(cuIpcGetMemHandle(&handle, new_word(0)));
    FAILS(cuIpcOpenMemHandle(&address, handle, 0), INVALID_CONTEXT);
    FAILS(cuIpcOpenMemHandle(&address, (CUipcMemHandle){{0}}, 0), INVALID_VALUE);
    memcpy(event_handle.reserved, handle.reserved, sizeof handle.reserved);
    FAILS(cuIpcOpenEventHandle(&(CUevent){0}, event_handle), INVALID_VALUE);
    FAILS(cuMemImportFromShareableHandle(&(CUmemGenericAllocationHandle){0}, (void *)1,
                                         CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR),
          INVALID_VALUE);
    FAILS(
        cuMemPoolImportFromShareableHandle(&(CUmemoryPool){0}, (void *)-1, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0),
        INVALID_VALUE);
}

static void assert_faults(CUdeviceptr address, CUresult status, const char *advice)
{
    OK(append(load_append(), address, 1, NULL));
    assert_int_equal(cuCtxSynchronize(), status);
    assert_said("kernel append");
    assert_said(advice);
}

DRIVER_TEST(a_fault_past_an_allocation_says_how_far)
{
    assert_faults(new_word(0) + (2 << 20), CUDA_ERROR_ILLEGAL_ADDRESS,
                  "2097148 bytes past the end of an allocation of 4");
}

DRIVER_TEST(a_fault_on_the_host_says_so)
{
    static unsigned word;
    assert_faults((uintptr_t)&word, CUDA_ERROR_ILLEGAL_ADDRESS, "the host's memory");
    assert_int_equal(word, 0);
}

DRIVER_TEST(a_misaligned_access_says_so)
{
    assert_faults(new_word(0) + 1, CUDA_ERROR_MISALIGNED_ADDRESS, "aligned to its size");
}

static void call_from_callback(void *status, __attribute__((unused)) CUlogLevel level, char *text, size_t length)
{
    assert_int_equal(strlen(text), length);
    *(CUresult *)status = cuCtxSynchronize();
}

DRIVER_TEST(the_error_log_keeps_the_messages)
{
    CUlogsCallbackHandle listener;
    CUlogIterator position;
    CUresult inner = CUDA_SUCCESS;
    char text[256], path[64];
    OK(cuLogsRegisterCallback(call_from_callback, &inner, &listener));
    for (CUdeviceptr address = 1; address <= 150; address++)
        FAILS(cuMemFree(address), INVALID_VALUE);
    FAILS(inner, NOT_PERMITTED);
    OK(cuLogsUnregisterCallback(listener));
    FAILS(cuLogsUnregisterCallback(listener), INVALID_VALUE);

    OK(cuLogsCurrent(&position, 0));
    FAILS(cuMemFree(0xabc), INVALID_VALUE);
    int file = memfd_create("log", 0);
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    OK(cuLogsDumpToFile(&position, path, 0));
    ssize_t length = read(file, text, sizeof text);
    assert_ptr_equal(memchr(text, '\n', length), text + length - 1);
    assert_non_null(memmem(text, length, "0xabc", 5));
    size_t size = sizeof text;
    OK(cuLogsDumpToMemory(&position, text, &size, 0));
    assert_int_equal(size, 0);
}

DRIVER_TEST(printf_reads_a_string_to_its_end_and_no_further)
{
    static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                              ".extern .func (.param .b32 n) vprintf(.param .b64 format, .param .b64 arguments);\n"
                              ".entry k(.param .u64 format) { .reg .b64 %p; .reg .b32 %n; ld.param.u64 %p, [format];\n"
                              "call (%n), vprintf, (%p, %p); }\n";
    _Alignas(256) static char format[] = "ok\n";
    CUmodule module;
    CUfunction function;
    CUdeviceptr address;
    OK(cuModuleLoadData(&module, ptx));
    OK(cuModuleGetFunction(&function, module, "k"));
    OK(cuMemHostRegister(format, sizeof format, CU_MEMHOSTREGISTER_DEVICEMAP));
    OK(cuMemHostGetDevicePointer(&address, format, 0));
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&address}, NULL));
    OK(cuCtxSynchronize());
}

DRIVER_TEST(a_hole_fails_a_strided_copy_only_under_a_row)
{
    size_t page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 7 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + 3 * page, page, PROT_NONE), 0);
    const struct {
        size_t width, pitch, rows, rows_in_slice, slices;
        bool meets_hole;
    } shapes[] = {
        {4, page, 7, 7, 1, true},       {4, 2 * page, 4, 4, 1, false}, {page, 2 * page, 4, 4, 1, false},
        {4, 16, 2, page / 16, 7, true}, {4, page, 3, 4, 2, false},     {page, page, 3, 4, 2, false},
    };
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE, .dstMemoryType = CU_MEMORYTYPE_HOST, .dstHost = pages};
    OK(cuMemAlloc(&copy.srcDevice, 7 * page));
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        copy.WidthInBytes = shapes[i].width;
        copy.dstPitch = shapes[i].pitch;
        copy.Height = shapes[i].rows;
        copy.dstHeight = shapes[i].rows_in_slice;
        copy.Depth = shapes[i].slices;
        assert_int_equal(cuMemcpy3D(&copy), shapes[i].meets_hole ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stale_and_foreign_handles_are_refused),
        cmocka_unit_test(a_context_takes_all_that_it_owns_with_it),
        cmocka_unit_test(a_bad_host_pointer_fails_the_copy),
        cmocka_unit_test(sizes_that_overflow_are_refused),
        cmocka_unit_test(wrong_ipc_handles_are_refused),
        cmocka_unit_test(a_fault_past_an_allocation_says_how_far),
        cmocka_unit_test(a_fault_on_the_host_says_so),
        cmocka_unit_test(a_misaligned_access_says_so),
        cmocka_unit_test(the_error_log_keeps_the_messages),
        cmocka_unit_test(printf_reads_a_string_to_its_end_and_no_further),
        cmocka_unit_test(a_hole_fails_a_strided_copy_only_under_a_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
