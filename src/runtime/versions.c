/* The runtime's version, and the driver functions that go with it. */
#include "runtime/runtime.h"

/* Rows of the table pass these to the driver as they are. */
#define SAME_LAYOUT(ours, drivers) _Static_assert(sizeof(ours) == sizeof(drivers), #ours)
SAME_LAYOUT(cudaLaunchAttribute, CUlaunchAttribute);
SAME_LAYOUT(struct cudaArrayMemoryRequirements, CUDA_ARRAY_MEMORY_REQUIREMENTS);
SAME_LAYOUT(struct cudaArraySparseProperties, CUDA_ARRAY_SPARSE_PROPERTIES);
SAME_LAYOUT(struct cudaHostNodeParams, CUDA_HOST_NODE_PARAMS);
SAME_LAYOUT(struct cudaMemAccessDesc, CUmemAccessDesc);
SAME_LAYOUT(struct cudaMemAllocNodeParams, CUDA_MEM_ALLOC_NODE_PARAMS);
SAME_LAYOUT(struct cudaMemPoolProps, CUmemPoolProps);
SAME_LAYOUT(struct cudaMemPoolPtrExportData, CUmemPoolPtrExportData);
SAME_LAYOUT(struct cudaMemsetParams, CUDA_MEMSET_NODE_PARAMS);
#if CUDART_VERSION >= 12000
SAME_LAYOUT(cudaGraphEdgeData, CUgraphEdgeData);
SAME_LAYOUT(cudaGraphExecUpdateResultInfo, CUgraphExecUpdateResultInfo);
SAME_LAYOUT(cudaGraphInstantiateParams, CUDA_GRAPH_INSTANTIATE_PARAMS);
SAME_LAYOUT(struct cudaGraphNodeParams, CUgraphNodeParams);
SAME_LAYOUT(struct cudaMemcpy3DBatchOp, CUDA_MEMCPY3D_BATCH_OP);
SAME_LAYOUT(struct cudaMemcpyAttributes, CUmemcpyAttributes);
#endif

cudaError_t runtime_cudaRuntimeGetVersion(int *version)
{
    if (!version)
        return cudaErrorInvalidValue;
    *version = CUDART_VERSION;
    return cudaSuccess;
}

#if CUDART_VERSION >= 12000
cudaError_t runtime_cudaGetDriverEntryPoint(const char *symbol, void **function, unsigned long long flags,
                                            enum cudaDriverEntryPointQueryResult *result)
{
    return runtime_status(
        cuGetProcAddress_v2(symbol, function, CUDART_VERSION, flags, (CUdriverProcAddressQueryResult *)result));
}
#else
cudaError_t runtime_cudaGetDriverEntryPoint(const char *symbol, void **function, unsigned long long flags)
{
    return runtime_status(cuGetProcAddress(symbol, function, CUDART_VERSION, flags));
}
#endif
