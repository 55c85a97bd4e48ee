/* The graph nodes whose parameters differ from the driver's: they name a kernel by its stub, count in elements, or
 * leave the context unsaid. */
#include <string.h>

#include "runtime/copies.h"
#include "runtime/registry.h"

static cudaError_t driver_kernel(const struct cudaKernelNodeParams *kernel, CUDA_KERNEL_NODE_PARAMS *converted)
{
    if (!kernel)
        return cudaErrorInvalidValue;
    *converted = (CUDA_KERNEL_NODE_PARAMS){
        .gridDimX = kernel->gridDim.x,
        .gridDimY = kernel->gridDim.y,
        .gridDimZ = kernel->gridDim.z,
        .blockDimX = kernel->blockDim.x,
        .blockDimY = kernel->blockDim.y,
        .blockDimZ = kernel->blockDim.z,
        .sharedMemBytes = kernel->sharedMemBytes,
        .kernelParams = kernel->kernelParams,
        .extra = kernel->extra,
    };
    return registry_function(kernel->func, &converted->func);
}

cudaError_t runtime_cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                           const cudaGraphNode_t *dependencies, size_t dependency_count,
                                           const struct cudaKernelNodeParams *kernel)
{
    CUDA_KERNEL_NODE_PARAMS converted;
    TRY(driver_kernel(kernel, &converted));
    return runtime_status(cuGraphAddKernelNode_v2(node, graph, dependencies, dependency_count, &converted));
}

cudaError_t runtime_cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const struct cudaKernelNodeParams *kernel)
{
    CUDA_KERNEL_NODE_PARAMS converted;
    TRY(driver_kernel(kernel, &converted));
    return runtime_status(cuGraphKernelNodeSetParams_v2(node, &converted));
}

cudaError_t runtime_cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                     const struct cudaKernelNodeParams *kernel)
{
    CUDA_KERNEL_NODE_PARAMS converted;
    TRY(driver_kernel(kernel, &converted));
    return runtime_status(cuGraphExecKernelNodeSetParams_v2(executable, node, &converted));
}

cudaError_t runtime_cudaGraphKernelNodeGetParams(cudaGraphNode_t node, struct cudaKernelNodeParams *kernel)
{
    CUDA_KERNEL_NODE_PARAMS found;
    if (!kernel)
        return cudaErrorInvalidValue;
    TRY(cuGraphKernelNodeGetParams_v2(node, &found));
    *kernel = (struct cudaKernelNodeParams){
        .func = (void *)registry_stub(found.func),
        .gridDim = {found.gridDimX, found.gridDimY, found.gridDimZ},
        .blockDim = {found.blockDimX, found.blockDimY, found.blockDimZ},
        .sharedMemBytes = found.sharedMemBytes,
        .kernelParams = found.kernelParams,
        .extra = found.extra,
    };
    return cudaSuccess;
}

cudaError_t runtime_cudaGraphAddMemsetNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                           const cudaGraphNode_t *dependencies, size_t dependency_count,
                                           const struct cudaMemsetParams *fill)
{
    return runtime_status(cuGraphAddMemsetNode(node, graph, dependencies, dependency_count,
                                               (const CUDA_MEMSET_NODE_PARAMS *)fill, runtime_current_context()));
}

cudaError_t runtime_cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                     const struct cudaMemsetParams *fill)
{
    return runtime_status(cuGraphExecMemsetNodeSetParams(executable, node, (const CUDA_MEMSET_NODE_PARAMS *)fill,
                                                         runtime_current_context()));
}

cudaError_t runtime_cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, struct cudaMemcpy3DParms *copy)
{
    CUDA_MEMCPY3D found;
    if (!copy)
        return cudaErrorInvalidValue;
    TRY(cuGraphMemcpyNodeGetParams(node, &found));
    return runtime_copy(&found, copy);
}

static struct cudaMemcpy3DParms one_row(void *target, const void *source, size_t count, enum cudaMemcpyKind kind)
{
    return (struct cudaMemcpy3DParms){
        .srcPtr.ptr = (void *)source, .dstPtr.ptr = target, .extent = {count, 1, 1}, .kind = kind};
}

cudaError_t runtime_cudaGraphAddMemcpyNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                           const cudaGraphNode_t *dependencies, size_t dependency_count,
                                           const struct cudaMemcpy3DParms *copy)
{
    CUDA_MEMCPY3D converted;
    TRY(driver_copy(copy, &converted));
    return runtime_status(
        cuGraphAddMemcpyNode(node, graph, dependencies, dependency_count, &converted, runtime_current_context()));
}

cudaError_t runtime_cudaGraphAddMemcpyNode1D(cudaGraphNode_t *node, cudaGraph_t graph,
                                             const cudaGraphNode_t *dependencies, size_t dependency_count, void *target,
                                             const void *source, size_t count, enum cudaMemcpyKind kind)
{
    struct cudaMemcpy3DParms copy = one_row(target, source, count, kind);
    return runtime_cudaGraphAddMemcpyNode(node, graph, dependencies, dependency_count, &copy);
}

cudaError_t runtime_cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t *node, cudaGraph_t graph,
                                                   const cudaGraphNode_t *dependencies, size_t dependency_count,
                                                   const void *shadow, const void *source, size_t count, size_t offset,
                                                   enum cudaMemcpyKind kind)
{
    void *target;
    TRY(locate_in_variable(shadow, count, offset, kind, cudaMemcpyDeviceToHost, &target));
    return runtime_cudaGraphAddMemcpyNode1D(node, graph, dependencies, dependency_count, target, source, count, kind);
}

cudaError_t runtime_cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t *node, cudaGraph_t graph,
                                                     const cudaGraphNode_t *dependencies, size_t dependency_count,
                                                     void *target, const void *shadow, size_t count, size_t offset,
                                                     enum cudaMemcpyKind kind)
{
    void *source;
    TRY(locate_in_variable(shadow, count, offset, kind, cudaMemcpyHostToDevice, &source));
    return runtime_cudaGraphAddMemcpyNode1D(node, graph, dependencies, dependency_count, target, source, count, kind);
}

cudaError_t runtime_cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const struct cudaMemcpy3DParms *copy)
{
    CUDA_MEMCPY3D converted;
    TRY(driver_copy(copy, &converted));
    return runtime_status(cuGraphMemcpyNodeSetParams(node, &converted));
}

cudaError_t runtime_cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void *target, const void *source, size_t count,
                                                   enum cudaMemcpyKind kind)
{
    struct cudaMemcpy3DParms copy = one_row(target, source, count, kind);
    return runtime_cudaGraphMemcpyNodeSetParams(node, &copy);
}

cudaError_t runtime_cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void *shadow, const void *source,
                                                         size_t count, size_t offset, enum cudaMemcpyKind kind)
{
    void *target;
    TRY(locate_in_variable(shadow, count, offset, kind, cudaMemcpyDeviceToHost, &target));
    return runtime_cudaGraphMemcpyNodeSetParams1D(node, target, source, count, kind);
}

cudaError_t runtime_cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void *target, const void *shadow,
                                                           size_t count, size_t offset, enum cudaMemcpyKind kind)
{
    void *source;
    TRY(locate_in_variable(shadow, count, offset, kind, cudaMemcpyHostToDevice, &source));
    return runtime_cudaGraphMemcpyNodeSetParams1D(node, target, source, count, kind);
}

cudaError_t runtime_cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                     const struct cudaMemcpy3DParms *copy)
{
    CUDA_MEMCPY3D converted;
    TRY(driver_copy(copy, &converted));
    return runtime_status(cuGraphExecMemcpyNodeSetParams(executable, node, &converted, runtime_current_context()));
}

cudaError_t runtime_cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void *target,
                                                       const void *source, size_t count, enum cudaMemcpyKind kind)
{
    struct cudaMemcpy3DParms copy = one_row(target, source, count, kind);
    return runtime_cudaGraphExecMemcpyNodeSetParams(executable, node, &copy);
}

cudaError_t runtime_cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                             const void *shadow, const void *source, size_t count,
                                                             size_t offset, enum cudaMemcpyKind kind)
{
    void *target;
    TRY(locate_in_variable(shadow, count, offset, kind, cudaMemcpyDeviceToHost, &target));
    return runtime_cudaGraphExecMemcpyNodeSetParams1D(executable, node, target, source, count, kind);
}

cudaError_t runtime_cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                               void *target, const void *shadow, size_t count,
                                                               size_t offset, enum cudaMemcpyKind kind)
{
    void *source;
    TRY(locate_in_variable(shadow, count, offset, kind, cudaMemcpyHostToDevice, &source));
    return runtime_cudaGraphExecMemcpyNodeSetParams1D(executable, node, target, source, count, kind);
}

#if CUDART_VERSION >= 12000
static cudaError_t driver_kernel_node(const struct cudaKernelNodeParamsV2 *kernel,
                                      CUDA_KERNEL_NODE_PARAMS_v3 *converted)
{
    CUDA_KERNEL_NODE_PARAMS same_fields;
    TRY(driver_kernel(&(struct cudaKernelNodeParams){kernel->func, kernel->gridDim, kernel->blockDim,
                                                     kernel->sharedMemBytes, kernel->kernelParams, kernel->extra},
                      &same_fields));
    memcpy(converted, &same_fields, sizeof *converted);
    return cudaSuccess;
}

/* The kinds that are not named here have the driver's layout. */
static cudaError_t driver_node(const struct cudaGraphNodeParams *parameters, CUgraphNodeParams *converted)
{
    if (!parameters)
        return cudaErrorInvalidValue;
    memcpy(converted, parameters, sizeof *converted);
    switch (parameters->type) {
    case cudaGraphNodeTypeKernel: return driver_kernel_node(&parameters->kernel, &converted->kernel);
    case cudaGraphNodeTypeMemcpy:
        converted->memcpy.copyCtx = runtime_current_context();
        return driver_copy(&parameters->memcpy.copyParams, &converted->memcpy.copyParams);
    case cudaGraphNodeTypeMemset: converted->memset.ctx = runtime_current_context(); return cudaSuccess;
    case cudaGraphNodeTypeConditional: converted->conditional.ctx = runtime_current_context(); return cudaSuccess;
    default: return cudaSuccess;
    }
}

cudaError_t runtime_cudaGraphAddNode_v2(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *dependencies,
                                        const cudaGraphEdgeData *edges, size_t dependency_count,
                                        struct cudaGraphNodeParams *parameters)
{
    CUgraphNodeParams converted;
    TRY(driver_node(parameters, &converted));
    TRY(cuGraphAddNode_v2(node, graph, dependencies, (const CUgraphEdgeData *)edges, dependency_count, &converted));
    if (parameters->type == cudaGraphNodeTypeMemAlloc)
        parameters->alloc.dptr = device_pointer(converted.alloc.dptr);
    if (parameters->type == cudaGraphNodeTypeConditional)
        parameters->conditional.phGraph_out = converted.conditional.phGraph_out;
    return cudaSuccess;
}

#if CUDART_VERSION < 13000
cudaError_t runtime_cudaGraphAddNode(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *dependencies,
                                     size_t dependency_count, struct cudaGraphNodeParams *parameters)
{
    return runtime_cudaGraphAddNode_v2(node, graph, dependencies, NULL, dependency_count, parameters);
}
#endif

cudaError_t runtime_cudaGraphNodeSetParams(cudaGraphNode_t node, struct cudaGraphNodeParams *parameters)
{
    CUgraphNodeParams converted;
    TRY(driver_node(parameters, &converted));
    return runtime_status(cuGraphNodeSetParams(node, &converted));
}

cudaError_t runtime_cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                               struct cudaGraphNodeParams *parameters)
{
    CUgraphNodeParams converted;
    TRY(driver_node(parameters, &converted));
    return runtime_status(cuGraphExecNodeSetParams(executable, node, &converted));
}

cudaError_t runtime_cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle *handle, cudaGraph_t graph,
                                                     unsigned default_value, unsigned flags)
{
    return runtime_status(cuGraphConditionalHandleCreate((CUgraphConditionalHandle *)handle, graph,
                                                         runtime_current_context(), default_value, flags));
}
#endif
