#include "driver/fixture.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

const char append_ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                          ".visible .entry append(.param .u64 to, .param .u32 digit) {\n"
                          ".reg .u32 %d, %v; .reg .u64 %p;\n"
                          "ld.param.u64 %p, [to]; ld.param.u32 %d, [digit]; ld.global.u32 %v, [%p];\n"
                          "mad.lo.u32 %v, %v, 10, %d; st.global.u32 [%p], %v; ret;\n}\n";

static atomic_bool is_held;

void run_in_process(void (*body)(void), char **variables)
{
    int status;
    (void)fflush(NULL);
    pid_t child = fork();
    if (!child) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        setenv("CUSIM_QUIET", "1", 1);
        while (*variables)
            putenv(*variables++);
        OK(cuInit(0));
        use_device(0);
        body();
        exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

CUcontext use_device(CUdevice device)
{
    CUcontext context;
    OK(cuDevicePrimaryCtxRetain(&context, device));
    OK(cuCtxSetCurrent(context));
    return context;
}

void assert_said(const char *part)
{
    char log[1024];
    CUlogIterator last;
    OK(cuLogsCurrent(&last, 0));
    last--;
    OK(cuLogsDumpToMemory(&last, log, &(size_t){sizeof log}, 0));
    assert_string_equal(strstr(log, part) ? part : log, part);
}

CUfunction load_append(void)
{
    CUmodule module;
    CUfunction function;
    OK(cuModuleLoadData(&module, append_ptx));
    OK(cuModuleGetFunction(&function, module, "append"));
    return function;
}

CUresult append(CUfunction function, CUdeviceptr address, unsigned digit, CUstream stream)
{
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&address, &digit}, NULL);
}

CUdeviceptr new_word(unsigned value)
{
    CUdeviceptr address;
    OK(cuMemAlloc(&address, sizeof value));
    OK(cuMemcpyHtoD(address, &value, sizeof value));
    return address;
}

unsigned word_at(CUdeviceptr address)
{
    unsigned value;
    OK(cuMemcpyDtoH(&value, address, sizeof value));
    return value;
}

static void wait_for_release(__attribute__((unused)) void *data)
{
    while (is_held)
        usleep(100);
}

void hold_stream(CUstream stream)
{
    is_held = true;
    OK(cuLaunchHostFunc(stream, wait_for_release, NULL));
}

void release_streams(void)
{
    is_held = false;
}
