// Kernels and functions: attributes, launch bounds, clusters, launch events, and the options of loads and links.
#include "driver_case.h"

static const char shapes[] = ".version 8.0\n.target sm_90\n.address_size 64\n.visible .const .u32 table[5];\n"
                             ".visible .func helper() { ret; }\n"
                             ".visible .entry plain() { ret; }\n"
                             ".visible .entry bounded() .maxntid 64, 2 { ret; }\n"
                             ".visible .global .u32 threads;\n"
                             ".visible .entry exact() .reqntid 32, 2 { red.global.add.u32 [threads], 1; ret; }\n"
                             ".visible .entry clustered() .explicitcluster { ret; }\n"
                             ".visible .entry paired() .explicitcluster .reqnctapercluster 2, 1, 1 { ret; }\n"
                             ".visible .entry ranked() .maxclusterrank 4 { ret; }\n";

static CUresult launch(CUfunction function, unsigned grid, unsigned x, unsigned y, unsigned cluster)
{
    CUlaunchAttribute attribute = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {cluster, 1, 1}};
    return cuLaunchKernelEx(&(CUlaunchConfig){grid, 1, 1, x, y, 1, 0, NULL, &attribute, cluster != 0}, function, NULL, NULL);
}

static CUfunction describe(CUmodule module, const char *name)
{
    CUfunction function;
    int value;
    MUST(cuModuleGetFunction(&function, module, name));
    printf("%s:", name);
    for (int attribute = 0; attribute < 16; attribute++) {
        MUST(cuFuncGetAttribute(&value, attribute, function));
        if (attribute != CU_FUNC_ATTRIBUTE_NUM_REGS)
            printf(" %d", value);
    }
    puts("");
    SHOW_VALUE(cuOccupancyMaxPotentialClusterSize(&value, function, &((CUlaunchConfig){64, 1, 1, 32, 2, 1})), value);
    return function;
}

static void libraries(void)
{
    CUlibrary library, found;
    CUkernel kernel, all[2];
    CUmodule module;
    CUfunction function;
    CUfunctionLoadingState state;
    CUmoduleLoadingMode mode;
    CUdeviceptr address;
    size_t offset, size;
    int value;
    const CUfunction_attribute dynamic = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    SHOW_VALUE(cuModuleGetLoadingMode(&mode), mode);
    SHOW(cuLibraryLoadData(&library, "nonsense", NULL, NULL, 0, NULL, NULL, 0));
    MUST(cuLibraryLoadData(&library, add_ptx, NULL, NULL, 0, NULL, NULL, 0));
    MUST(cuLibraryGetKernel(&kernel, library, "add"));
    SHOW(cuLibraryGetKernel(all, library, "counter"));
    SHOW(cuLibraryGetGlobal(&address, &size, library, "add"));
    SHOW_VALUE(cuLibraryEnumerateKernels(all, 2, library), all[0] == kernel);
    SHOW_VALUE(cuKernelGetLibrary(&found, kernel), found == library);
    SHOW_VALUE(cuKernelGetParamInfo(kernel, 1, &offset, &size), offset * 10 + size);
    SHOW(cuKernelSetAttribute(dynamic, 60000, kernel, 0));
    SHOW(cuKernelSetAttribute(dynamic, 60000, kernel, 3));
    SHOW(cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1, 0));
    MUST(cuKernelGetFunction(&function, kernel));
    SHOW_VALUE(cuFuncGetAttribute(&value, dynamic, function), value);
    SHOW(cuFuncSetAttribute(function, dynamic, 70000));
    SHOW(cuKernelSetAttribute(dynamic, 80000, kernel, 0));
    SHOW_VALUE(cuFuncGetAttribute(&value, dynamic, function), value);
    SHOW_VALUE(cuKernelGetAttribute(&value, dynamic, kernel, 0), value);
    SHOW(cuFuncLoad(function));
    SHOW_VALUE(cuFuncIsLoaded(&state, function), state);
    MUST(cuLibraryGetModule(&module, library));
    SHOW(cuModuleUnload(module));
    SHOW(cuLibraryUnload(library));
    SHOW(cuLibraryUnload(NULL));
}

static void options(void)
{
    char information[256] = "untouched", errors[256] = "untouched";
    CUjit_option names[] = {CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {information, (void *)sizeof information, errors, (void *)sizeof errors}, *image;
    CUmodule module;
    CUlinkState link;
    size_t size;
    SHOW(cuModuleLoadDataEx(&module, add_ptx, 4, names, values));
    printf("'%s' %zu, '%s' %zu\n", information, (size_t)values[1], errors, (size_t)values[3]);
    values[3] = (void *)16;
    SHOW_VALUE(cuModuleLoadDataEx(&module, ".version 8.0\n.target sm_90\nnonsense", 2, names + 2, values + 2), strlen(errors));
    printf("filled %zu\n", (size_t)values[3]);
    SHOW(cuModuleLoadDataEx(&module, add_ptx, 1, &(CUjit_option){99}, values));
    SHOW(cuModuleLoadDataEx(&module, add_ptx, 1, &(CUjit_option){CU_JIT_OPTIMIZATION_LEVEL}, &(void *){(void *)9}));
    SHOW(cuModuleLoadFatBinary(&module, add_ptx));
    MUST(cuLinkCreate(0, NULL, NULL, &link));
    SHOW(cuLinkComplete(link, &image, &size));
    SHOW(cuLinkDestroy(link));
    SHOW(cuLinkDestroy(NULL));
}

int main(void)
{
    begin();
    CUmodule module;
    CUfunction function;
    CUevent timed, untimed;
    int count;
    MUST(cuModuleLoadData(&module, shapes));
    SHOW(cuModuleGetFunction(&function, module, "helper"));
    SHOW(cuModuleGetFunction(&function, module, "table"));
    CUfunction plain = describe(module, "plain"), bounded = describe(module, "bounded"), exact = describe(module, "exact");
    CUfunction clustered = describe(module, "clustered"), paired = describe(module, "paired"), ranked = describe(module, "ranked");
    SHOW(launch(bounded, 1, 128, 1, 0));
    SHOW(launch(bounded, 1, 129, 1, 0));
    SHOW(launch(exact, 1, 32, 2, 0));
    SHOW(launch(exact, 1, 64, 1, 0));
    SHOW(launch(exact, 1, 32, 1, 0));
    CUdeviceptr threads;
    MUST(cuModuleGetGlobal(&threads, NULL, module, "threads"));
    SHOW_VALUE(launch(exact, 1, 1, 1, 0), word_at(threads));
    SHOW(launch(clustered, 4, 1, 1, 0));
    SHOW(launch(clustered, 4, 1, 1, 2));
    SHOW(launch(paired, 3, 1, 1, 0));
    SHOW(launch(ranked, 8, 1, 1, 8));
    SHOW(cuFuncSetAttribute(paired, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 4));
    SHOW(cuFuncSetAttribute(plain, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
    SHOW(launch(plain, 16, 1, 1, 16));
    SHOW(launch(plain, 32, 1, 1, 32));
    SHOW_VALUE(cuOccupancyMaxActiveClusters(&count, plain, &((CUlaunchConfig){64, 1, 1, 128, 1, 1})), count);
    SHOW_VALUE(cuOccupancyMaxActiveClusters(&count, paired, &((CUlaunchConfig){64, 1, 1, 1024, 1, 1})), count);
    SHOW_VALUE(cuOccupancyMaxActiveClusters(&count, paired, &((CUlaunchConfig){64, 1, 1, 32, 1, 1})), count);
    MUST(cuEventCreate(&timed, 0));
    MUST(cuEventCreate(&untimed, CU_EVENT_DISABLE_TIMING));
    for (int i = 0; i < 4; i++) {
        CUlaunchAttribute attribute = {i / 2 ? CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT : CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT, .value.launchCompletionEvent.event = i % 2 ? timed : untimed};
        SHOW(cuLaunchKernelEx(&((CUlaunchConfig){1, 1, 1, 1, 1, 1, 0, NULL, &attribute, 1}), plain, NULL, NULL));
    }
    SHOW(cuEventSynchronize(untimed));
    CUdeviceptr memory;
    MUST(cuMemAlloc(&memory, 16));
    function = load_add();
    for (size_t size = 0; size <= 20; size += 4) {
        CUdeviceptr buffer[3] = {memory};
        void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
        if (size >= 8)
            printf("a buffer of %zu for 12 bytes -> %d\n", size, cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra));
    }
    libraries();
    options();
    CUcontext other;
    MUST(cuCtxCreate(&other, NULL, 0, 0));
    SHOW(launch(plain, 1, 1, 1, 0));
}
