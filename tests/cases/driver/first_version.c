// The unsuffixed symbols with their 32-bit addresses, and launches that are set up one call at a time.
#include "driver_case.h"

CUresult create_v1(CUcontext *, unsigned, CUdevice) __asm__("cuCtxCreate");
CUresult allocate_v1(unsigned *, unsigned) __asm__("cuMemAlloc");
CUresult allocate_pitch_v1(unsigned *, unsigned *, unsigned, unsigned, unsigned) __asm__("cuMemAllocPitch");
CUresult allocate_host_v1(void **, unsigned) __asm__("cuMemAllocHost");
CUresult free_v1(unsigned) __asm__("cuMemFree");
CUresult upload_v1(unsigned, const void *, unsigned) __asm__("cuMemcpyHtoD");
CUresult download_v1(void *, unsigned, unsigned) __asm__("cuMemcpyDtoH");
CUresult set_v1(unsigned, unsigned char, unsigned) __asm__("cuMemsetD8");
CUresult range_v1(unsigned *, unsigned *, unsigned) __asm__("cuMemGetAddressRange");
CUresult info_v1(unsigned *, unsigned *) __asm__("cuMemGetInfo");
CUresult total_v1(unsigned *, CUdevice) __asm__("cuDeviceTotalMem");
CUresult global_v1(unsigned *, unsigned *, CUmodule, const char *) __asm__("cuModuleGetGlobal");
CUresult set_flags_v1(CUdevice, unsigned) __asm__("cuDevicePrimaryCtxSetFlags");

int main(void)
{
    CUcontext context;
    CUdeviceptr wide;
    CUmodule module;
    unsigned narrow = 0, other = 0, size = 0, value = 0;
    void *pinned;
    setvbuf(stdout, NULL, _IOLBF, 0);
    MUST(cuInit(0));
    puts("# in a first-version context");
    MUST(create_v1(&context, 0, 0));
    SHOW_VALUE(info_v1(&other, &size), size);
    SHOW(allocate_v1(&narrow, 64));
    SHOW(upload_v1(narrow, &(unsigned){0x11223344}, 4));
    SHOW(set_v1(narrow + 1, 0xee, 2));
    SHOW_VALUE(download_v1(&value, narrow, 4), value);
    SHOW_VALUE(range_v1(&other, &size, narrow + 8), size);
    SHOW_VALUE(allocate_pitch_v1(&other, &size, 100, 3, 4), size);
    SHOW(allocate_host_v1(&pinned, 64));
    MUST(cuModuleLoadData(&module, add_ptx));
    SHOW_VALUE(global_v1(&other, &size, module, "counter"), size);
    SHOW_VALUE(download_v1(&value, other, 4), value);
    SHOW(cuMemcpyDtoH(&value, narrow, 4));
    SHOW(cuModuleGetGlobal(&wide, NULL, module, "counter"));
    SHOW(free_v1(narrow));
    MUST(cuCtxDestroy(context));

    puts("# staged launches");
    begin();
    CUfunction function = load_add();
    MUST(cuMemAlloc(&wide, 8));
    MUST(cuMemsetD32(wide, 0, 2));
    SHOW(cuFuncSetBlockShape(function, 2000, 1, 1));
    SHOW(cuFuncSetBlockShape(function, 2, 1, 1));
    SHOW(cuFuncSetSharedSize(function, 16));
    SHOW(cuParamSetv(function, 0, &wide, sizeof wide));
    SHOW(cuParamSeti(function, 8, 5));
    SHOW(cuParamSetSize(function, 12));
    SHOW_VALUE(cuLaunch(function), word_at(wide + 4));
    SHOW_VALUE(cuLaunchGrid(function, 2, 3), word_at(wide));
    SHOW(cuParamSetf(function, 8, 1.0f));
    SHOW_VALUE(cuLaunchGridAsync(function, 1, 1, NULL), word_at(wide));

    puts("# in a newer context");
    SHOW(allocate_v1(&narrow, 64));
    SHOW(info_v1(&other, &size));
    SHOW_VALUE(total_v1(&size, 0), size);
    SHOW(set_flags_v1(0, 0));
}
