/* A kernel's attributes and occupancy. */
#include "runtime/fields.h"
#include "runtime/launch.h"
#include "runtime/registry.h"

#define ATTRIBUTE(field, attribute) ATTRIBUTE_FIELD(struct cudaFuncAttributes, field, attribute)

static const struct attribute_field fields[] = {
    ATTRIBUTE(sharedSizeBytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
    ATTRIBUTE(constSizeBytes, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES),
    ATTRIBUTE(localSizeBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
    ATTRIBUTE(maxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
    ATTRIBUTE(numRegs, CU_FUNC_ATTRIBUTE_NUM_REGS),
    ATTRIBUTE(ptxVersion, CU_FUNC_ATTRIBUTE_PTX_VERSION),
    ATTRIBUTE(binaryVersion, CU_FUNC_ATTRIBUTE_BINARY_VERSION),
    ATTRIBUTE(cacheModeCA, CU_FUNC_ATTRIBUTE_CACHE_MODE_CA),
    ATTRIBUTE(maxDynamicSharedSizeBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES),
    ATTRIBUTE(preferredShmemCarveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT),
#if CUDART_VERSION >= 12000
    ATTRIBUTE(clusterDimMustBeSet, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET),
    ATTRIBUTE(requiredClusterWidth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
    ATTRIBUTE(requiredClusterHeight, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
    ATTRIBUTE(requiredClusterDepth, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH),
    ATTRIBUTE(clusterSchedulingPolicyPreference, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE),
    ATTRIBUTE(nonPortableClusterSizeAllowed, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED),
#endif
};

cudaError_t runtime_cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *stub)
{
    CUfunction function;
    struct cudaFuncAttributes found = {0};
    if (!attributes)
        return cudaErrorInvalidValue;
    TRY(registry_function(stub, &function));
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        int value;
        TRY(cuFuncGetAttribute(&value, fields[i].attribute, function));
        set_field(&found, &fields[i], value);
    }
    *attributes = found;
    return cudaSuccess;
}

cudaError_t runtime_cudaFuncSetAttribute(const void *stub, enum cudaFuncAttribute attribute, int value)
{
    CUfunction function;
    TRY(registry_function(stub, &function));
    return runtime_status(cuFuncSetAttribute(function, (CUfunction_attribute)attribute, value));
}

cudaError_t runtime_cudaFuncSetCacheConfig(const void *stub, enum cudaFuncCache preference)
{
    CUfunction function;
    TRY(registry_function(stub, &function));
    return runtime_status(cuFuncSetCacheConfig(function, (CUfunc_cache)preference));
}

cudaError_t runtime_cudaFuncSetSharedMemConfig(const void *stub, enum cudaSharedMemConfig bank_size)
{
    CUfunction function;
    TRY(registry_function(stub, &function));
    return runtime_status(cuFuncSetSharedMemConfig(function, (CUsharedconfig)bank_size));
}

cudaError_t runtime_cudaGetFuncBySymbol(cudaFunction_t *function, const void *stub)
{
    CUkernel kernel;
    TRY(registry_kernel(stub, &kernel));
    return runtime_status(cuKernelGetFunction(function, kernel));
}

#if CUDART_VERSION >= 12000
cudaError_t runtime_cudaGetKernel(cudaKernel_t *kernel, const void *stub)
{
    return kernel ? registry_kernel(stub, kernel) : cudaErrorInvalidValue;
}

cudaError_t runtime_cudaFuncGetName(const char **name, const void *stub)
{
    CUfunction function;
    TRY(registry_function(stub, &function));
    return runtime_status(cuFuncGetName(name, function));
}

cudaError_t runtime_cudaFuncGetParamInfo(const void *stub, size_t index, size_t *offset, size_t *size)
{
    CUfunction function;
    TRY(registry_function(stub, &function));
    return runtime_status(cuFuncGetParamInfo(function, index, offset, size));
}

cudaError_t runtime_cudaKernelSetAttributeForDevice(cudaKernel_t kernel, enum cudaFuncAttribute attribute, int value,
                                                    int device)
{
    return runtime_status(cuKernelSetAttribute((CUfunction_attribute)attribute, value, kernel, device));
}
#endif

cudaError_t runtime_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *stub, int threads,
                                                                           size_t shared_bytes, unsigned flags)
{
    CUfunction function;
    TRY(registry_function(stub, &function));
    return runtime_status(
        cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared_bytes, flags));
}

cudaError_t runtime_cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *stub, int threads,
                                                                  size_t shared_bytes)
{
    return runtime_cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, stub, threads, shared_bytes,
                                                                          cudaOccupancyDefault);
}

cudaError_t runtime_cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared_bytes, const void *stub, int blocks,
                                                              int threads)
{
    CUfunction function;
    TRY(registry_function(stub, &function));
    return runtime_status(cuOccupancyAvailableDynamicSMemPerBlock(shared_bytes, function, blocks, threads));
}

static cudaError_t ask_about_clusters(CUresult (*question)(int *, CUfunction, const CUlaunchConfig *), int *answer,
                                      const void *stub, const cudaLaunchConfig_t *configuration)
{
    CUfunction function;
    if (!configuration)
        return cudaErrorInvalidValue;
    TRY(registry_function(stub, &function));
    CUlaunchConfig converted = driver_launch_configuration(configuration);
    return runtime_status(question(answer, function, &converted));
}

cudaError_t runtime_cudaOccupancyMaxActiveClusters(int *clusters, const void *stub,
                                                   const cudaLaunchConfig_t *configuration)
{
    return ask_about_clusters(cuOccupancyMaxActiveClusters, clusters, stub, configuration);
}

cudaError_t runtime_cudaOccupancyMaxPotentialClusterSize(int *size, const void *stub,
                                                         const cudaLaunchConfig_t *configuration)
{
    return ask_about_clusters(cuOccupancyMaxPotentialClusterSize, size, stub, configuration);
}
