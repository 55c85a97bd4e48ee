/* The calls for one type of node. Each fills in a CUgraphNodeParams, or reads from one. Their own structures are the
 * first members of that one's. */
#include <string.h>

#include "driver/graphs/graph.h"

/* If `given` is NULL the type is none, which every call refuses. */
static CUgraphNodeParams widen(CUgraphNodeType type, const void *given, size_t size)
{
    CUgraphNodeParams parameters = {.type = given ? type : (CUgraphNodeType)-1};
    if (given)
        memcpy(parameters.reserved1, given, size);
    return parameters;
}

#define WIDEN(name, given) widen(CU_GRAPH_NODE_TYPE_##name, given, sizeof *(given))

static CUresult narrow(CUgraphNode handle, CUgraphNodeType type, size_t offset, void *place, size_t size)
{
    struct node *node;
    TRY(place ? node_get_of_type(handle, type, &node) : CUDA_ERROR_INVALID_VALUE);
    memcpy(place, (const char *)&node->action->parameters + offset, size);
    return CUDA_SUCCESS;
}

#define NARROW(node, name, member, place) \
    narrow(node, CU_GRAPH_NODE_TYPE_##name, offsetof(CUgraphNodeParams, member), place, sizeof *(place))

static CUgraphNodeParams copy_parameters(const CUDA_MEMCPY3D *copy, CUcontext context)
{
    CUDA_MEMCPY_NODE_PARAMS given = {.copyCtx = context, .copyParams = copy ? *copy : (CUDA_MEMCPY3D){0}};
    return WIDEN(MEMCPY, &given);
}

static CUgraphNodeParams fill_parameters(const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context)
{
    CUgraphNodeParams parameters = WIDEN(MEMSET, fill);
    parameters.memset.ctx = context;
    return parameters;
}

static CUcontext context_of(CUgraphNode handle)
{
    struct node *node;
    return node_get(handle, &node) ? NULL : object_handle(node->action->context);
}

static CUresult add(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                    CUgraphNodeParams parameters)
{
    return driver_cuGraphAddNode(node, graph, after, count, &parameters);
}

static CUresult set(CUgraphNode node, CUgraphNodeParams parameters)
{
    return driver_cuGraphNodeSetParams(node, &parameters);
}

static CUresult change(CUgraphExec executable, CUgraphNode node, CUgraphNodeParams parameters)
{
    return driver_cuGraphExecNodeSetParams(executable, node, &parameters);
}

CUresult driver_cuGraphAddNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                               CUgraphNodeParams *parameters)
{
    return driver_cuGraphAddNode_v2(node, graph, after, NULL, count, parameters);
}

CUresult driver_cuGraphAddEmptyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count)
{
    return add(node, graph, after, count, NODE_PARAMETERS(EMPTY));
}

CUresult driver_cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                     const CUDA_KERNEL_NODE_PARAMS_v1 *kernel)
{
    return add(node, graph, after, count, WIDEN(KERNEL, kernel));
}

CUresult driver_cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v1 *kernel)
{
    return NARROW(node, KERNEL, kernel, kernel);
}

CUresult driver_cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v1 *kernel)
{
    return set(node, WIDEN(KERNEL, kernel));
}

CUresult driver_cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                               const CUDA_KERNEL_NODE_PARAMS_v1 *kernel)
{
    return change(executable, node, WIDEN(KERNEL, kernel));
}

CUresult driver_cuGraphAddKernelNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                        const CUDA_KERNEL_NODE_PARAMS *kernel)
{
    return add(node, graph, after, count, WIDEN(KERNEL, kernel));
}

CUresult driver_cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *kernel)
{
    return NARROW(node, KERNEL, kernel, kernel);
}

CUresult driver_cuGraphKernelNodeSetParams_v2(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *kernel)
{
    return set(node, WIDEN(KERNEL, kernel));
}

CUresult driver_cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                                  const CUDA_KERNEL_NODE_PARAMS *kernel)
{
    return change(executable, node, WIDEN(KERNEL, kernel));
}

CUresult driver_cuGraphAddHostNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                   const CUDA_HOST_NODE_PARAMS *host)
{
    return add(node, graph, after, count, WIDEN(HOST, host));
}

CUresult driver_cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS *host)
{
    return NARROW(node, HOST, host, host);
}

CUresult driver_cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS *host)
{
    return set(node, WIDEN(HOST, host));
}

CUresult driver_cuGraphExecHostNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                             const CUDA_HOST_NODE_PARAMS *host)
{
    return change(executable, node, WIDEN(HOST, host));
}

CUresult driver_cuGraphAddBatchMemOpNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                         const CUDA_BATCH_MEM_OP_NODE_PARAMS *batch)
{
    return add(node, graph, after, count, WIDEN(BATCH_MEM_OP, batch));
}

CUresult driver_cuGraphBatchMemOpNodeGetParams(CUgraphNode node, CUDA_BATCH_MEM_OP_NODE_PARAMS *batch)
{
    return NARROW(node, BATCH_MEM_OP, memOp, batch);
}

CUresult driver_cuGraphBatchMemOpNodeSetParams(CUgraphNode node, const CUDA_BATCH_MEM_OP_NODE_PARAMS *batch)
{
    return set(node, WIDEN(BATCH_MEM_OP, batch));
}

CUresult driver_cuGraphExecBatchMemOpNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                                   const CUDA_BATCH_MEM_OP_NODE_PARAMS *batch)
{
    return change(executable, node, WIDEN(BATCH_MEM_OP, batch));
}

CUresult driver_cuGraphAddMemcpyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                     const CUDA_MEMCPY3D *copy, CUcontext context)
{
    return add(node, graph, after, count, copy_parameters(copy, context));
}

CUresult driver_cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D *copy)
{
    return NARROW(node, MEMCPY, memcpy.copyParams, copy);
}

CUresult driver_cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D *copy)
{
    return set(node, copy_parameters(copy, context_of(node)));
}

CUresult driver_cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMCPY3D *copy,
                                               CUcontext context)
{
    return change(executable, node, copy_parameters(copy, context));
}

CUresult driver_cuGraphAddMemsetNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                     const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context)
{
    return add(node, graph, after, count, fill_parameters(fill, context));
}

CUresult driver_cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS *fill)
{
    return NARROW(node, MEMSET, memset, fill);
}

CUresult driver_cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *fill)
{
    return set(node, fill_parameters(fill, context_of(node)));
}

CUresult driver_cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                               const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context)
{
    return change(executable, node, fill_parameters(fill, context));
}

CUresult driver_cuGraphAddEventRecordNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                          CUevent event)
{
    return add(node, graph, after, count, NODE_PARAMETERS(EVENT_RECORD, .eventRecord = {event}));
}

CUresult driver_cuGraphEventRecordNodeGetEvent(CUgraphNode node, CUevent *event)
{
    return NARROW(node, EVENT_RECORD, eventRecord, event);
}

CUresult driver_cuGraphEventRecordNodeSetEvent(CUgraphNode node, CUevent event)
{
    return set(node, NODE_PARAMETERS(EVENT_RECORD, .eventRecord = {event}));
}

CUresult driver_cuGraphExecEventRecordNodeSetEvent(CUgraphExec executable, CUgraphNode node, CUevent event)
{
    return change(executable, node, NODE_PARAMETERS(EVENT_RECORD, .eventRecord = {event}));
}

CUresult driver_cuGraphAddEventWaitNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                        CUevent event)
{
    return add(node, graph, after, count, NODE_PARAMETERS(WAIT_EVENT, .eventWait = {event}));
}

CUresult driver_cuGraphEventWaitNodeGetEvent(CUgraphNode node, CUevent *event)
{
    return NARROW(node, WAIT_EVENT, eventWait, event);
}

CUresult driver_cuGraphEventWaitNodeSetEvent(CUgraphNode node, CUevent event)
{
    return set(node, NODE_PARAMETERS(WAIT_EVENT, .eventWait = {event}));
}

CUresult driver_cuGraphExecEventWaitNodeSetEvent(CUgraphExec executable, CUgraphNode node, CUevent event)
{
    return change(executable, node, NODE_PARAMETERS(WAIT_EVENT, .eventWait = {event}));
}

CUresult driver_cuGraphAddChildGraphNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                         CUgraph child)
{
    return add(node, graph, after, count, NODE_PARAMETERS(GRAPH, .graph.graph = child));
}

CUresult driver_cuGraphChildGraphNodeGetGraph(CUgraphNode handle, CUgraph *child)
{
    struct node *node;
    TRY(node_get_of_type(handle, CU_GRAPH_NODE_TYPE_GRAPH, &node));
    return GIVE(child, node->bodies[0]);
}

CUresult driver_cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraph child)
{
    return change(executable, node, NODE_PARAMETERS(GRAPH, .graph.graph = child));
}

CUresult driver_cuGraphAddMemAllocNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                       CUDA_MEM_ALLOC_NODE_PARAMS *request)
{
    CUgraphNodeParams parameters = WIDEN(MEM_ALLOC, request);
    TRY(driver_cuGraphAddNode(node, graph, after, count, &parameters));
    request->dptr = parameters.alloc.dptr;
    return CUDA_SUCCESS;
}

CUresult driver_cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS *request)
{
    return NARROW(node, MEM_ALLOC, alloc, request);
}

CUresult driver_cuGraphAddMemFreeNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                                      CUdeviceptr address)
{
    return add(node, graph, after, count, NODE_PARAMETERS(MEM_FREE, .free = {address}));
}

CUresult driver_cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr *address)
{
    return NARROW(node, MEM_FREE, free, address);
}
