// Calls in PTX written by hand: register parameters, constants, mixed widths, unsized and large arrays.
// run: $RUN $EXE $PARTS/calls.ptx
#include <cuda.h>

#include "case.h"

enum { THREADS = 8 };

int main(int count, char **arguments) {
    static const char *const names[] = {"registers_and_constants", "mixed_widths", "unsized_array", "large_and_aligned",
                                        "short_constant_address"};
    CUcontext context;
    CUmodule module;
    CUdeviceptr out;
    unsigned long long values[THREADS];
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
    MUST(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 8192));
    MUST(cuModuleLoad(&module, arguments[count - 1]));
    MUST(cuMemAlloc(&out, sizeof values));
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        CUfunction kernel;
        MUST(cuModuleGetFunction(&kernel, module, names[k]));
        MUST(cuLaunchKernel(kernel, 1, 1, 1, THREADS, 1, 1, 0, 0, (void *[]){&out}, 0));
        MUST(cuMemcpyDtoH(values, out, sizeof values));
        printf("%s:", names[k]);
        for (int t = 0; t < THREADS; t++) printf(" %llx", values[t]);
        printf("\n");
    }
    return 0;
}
