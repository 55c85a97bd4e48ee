// cuLink with each kind of input that nvcc makes from a source file: PTX, cubin, fat binary, object and archive.
// build: for k in ptx cubin fatbin; do nvcc $ARCH -rdc=true -$k $PARTS/scale.cu -o scale.$k || exit; done && nvcc $ARCH -dc $PARTS/scale.cu -o scale.o && ar rc scale.a scale.o && nvcc $ARCH -rdc=true -ptx $PARTS/caller.cu -o caller.ptx && cc -I$INC -I$CUDA/include $SRC -o $EXE -L$CUDA/lib64/stubs -lcuda
// run: cd $WORK && $RUN $EXE
#include "driver_case.h"

static void link_with(CUjitInputType type, const char *path, int times)
{
    CUlinkState link;
    CUmodule module;
    CUfunction function;
    CUdeviceptr value;
    void *image;
    size_t size;
    int status = 0;
    MUST(cuLinkCreate(0, NULL, NULL, &link));
    MUST(cuLinkAddFile(link, CU_JIT_INPUT_PTX, "caller.ptx", 0, NULL, NULL));
    for (int i = 0; i < times; i++)
        status = cuLinkAddFile(link, type, path, 0, NULL, NULL);
    printf("%s as type %d, %d times -> %d\n", path, type, times, status);
    if (!status) {
        MUST(cuLinkComplete(link, &image, &size));
        void *copy = memcpy(malloc(size), image, size);
        MUST(cuLinkDestroy(link));
        MUST(cuModuleLoadData(&module, copy));
        free(copy);
        MUST(cuModuleGetFunction(&function, module, "apply"));
        MUST(cuMemAlloc(&value, 4));
        MUST(cuMemsetD32(value, 6, 1));
        SHOW_VALUE(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&value}, NULL), word_at(value));
    }
}

int main(void)
{
    begin();
    link_with(CU_JIT_INPUT_PTX, "scale.ptx", 1);
    link_with(CU_JIT_INPUT_CUBIN, "scale.cubin", 1);
    link_with(CU_JIT_INPUT_FATBINARY, "scale.fatbin", 1);
    link_with(CU_JIT_INPUT_OBJECT, "scale.o", 1);
    link_with(CU_JIT_INPUT_LIBRARY, "scale.a", 1);
    link_with(CU_JIT_INPUT_OBJECT, "scale.o", 2);
    link_with(CU_JIT_INPUT_OBJECT, "scale.ptx", 1);
    link_with(CU_JIT_INPUT_LIBRARY, "scale.ptx", 1);
}
