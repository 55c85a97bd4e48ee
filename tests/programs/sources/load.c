/* Loads each module file that is named, and prints the status. One that has a kernel `report` gets a launch. */
#include <cuda.h>
#include <stdio.h>

static CUresult create_context(void)
{
    CUcontext context;
#if CUDA_VERSION >= 13000
    return cuCtxCreate(&context, NULL, 0, 0);
#else
    return cuCtxCreate(&context, 0, 0);
#endif
}

int main(int count, char **arguments)
{
    CUresult status = cuInit(0);
    if (status || (status = create_context())) {
        printf("start %d\n", status);
        return 1;
    }
    for (int index = 1; index < count; index++) {
        CUmodule module;
        CUfunction report;
        status = cuModuleLoad(&module, arguments[index]);
        printf("load %d\n", status);
        if (status || cuModuleGetFunction(&report, module, "report"))
            continue;
        float step = 1.25F;
        printf("launch %d\n", cuLaunchKernel(report, 1, 1, 1, 2, 1, 1, 0, NULL, (void *[]){&step}, NULL));
        printf("synchronize %d\n", cuCtxSynchronize());
    }
}
