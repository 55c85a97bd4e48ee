/* Instantiating a graph. */
#include "driver/graphs/capture.h"
#include "driver/graphs/plan.h"

static void close_executable(void *object)
{
    struct executable *executable = object;
    plan_release(executable->plan);
    task_release(executable->last_launch);
}

static const struct object_class executable_class = {sizeof(struct executable), .close = close_executable};

CUresult executable_get(CUgraphExec handle, struct executable **executable)
{
    *executable = object_find(&executable_class, handle);
    return *executable ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

bool graph_has_rival(const struct graph *graph, const struct executable *executable)
{
    const struct executable *last = object_find(&executable_class, graph->executable);
    return last && last != executable && last->graph_id == graph->id &&
           graph_find(graph, MEMORY_NODES | NODE_BIT(CONDITIONAL));
}

void executable_claim(struct executable *executable, struct graph *graph)
{
    executable->graph_id = graph->id;
    graph->executable = executable->object.handle;
}

struct device_launch_check {
    const struct context *root;
    struct flaw *flaw;
};

static bool kernels_can_reach(const struct copy_work *copy)
{
    return copy->from.kind != MEMORY_PAGEABLE && copy->to.kind != MEMORY_PAGEABLE &&
           copy->description.srcMemoryType != CU_MEMORYTYPE_ARRAY &&
           copy->description.dstMemoryType != CU_MEMORYTYPE_ARRAY;
}

static CUresult check_device_step(const struct step *step, void *data)
{
    struct device_launch_check *check = data;
    const struct action *action = step->action;
    CUgraphInstantiateResult result = CUDA_GRAPH_INSTANTIATE_SUCCESS;
    if (!action_is(action, DEVICE_WORK_NODES | NODE_BIT(GRAPH) | NODE_BIT(CONDITIONAL)) ||
        (action_is(action, NODE_BIT(MEMCPY)) && !kernels_can_reach(&action->work->copy)))
        result = CUDA_GRAPH_INSTANTIATE_NODE_OPERATION_NOT_SUPPORTED;
    else if (action->context && check->root && action->context->root != check->root)
        result = CUDA_GRAPH_INSTANTIATE_MULTIPLE_CTXS_NOT_SUPPORTED;
    else if (action->context)
        check->root = action->context->root;
    if (result)
        *check->flaw = (struct flaw){result, step->node};
    return result ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static CUresult check_device_launch(const struct plan *plan, struct flaw *flaw)
{
    struct device_launch_check check = {NULL, flaw};
    TRY(plan_visit(plan, check_device_step, &check));
    return check.root ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult instantiate(CUgraphExec *handle, CUgraph graph_handle, uint64_t flags, struct flaw *flaw)
{
    const uint64_t exclusive =
        CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH | CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;
    struct graph *graph;
    *flaw = (struct flaw){.result = CUDA_GRAPH_INSTANTIATE_ERROR};
    TRY(graph_get(graph_handle, &graph));
    TRY(capture_forbid_unsafe("a graph was instantiated"));
    if (!handle || flags & ~(exclusive | CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY) ||
        (flags & exclusive) == exclusive)
        return CUDA_ERROR_INVALID_VALUE;
    if (graph->owner)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (graph_has_rival(graph, NULL))
        return driver_explain(CUDA_ERROR_NOT_SUPPORTED,
                              "a graph with memory or conditional nodes has one executable at a time; destroy the "
                              "earlier one first");

    struct executable *executable = object_create(&executable_class, NULL);
    CUresult status = executable ? plan_create(graph, flaw, &executable->plan) : CUDA_ERROR_OUT_OF_MEMORY;
    if (!status && flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
        status = check_device_launch(executable->plan, flaw);
    if (status) {
        object_close(executable);
        return status;
    }
    executable->flags = flags;
    flaw->result = CUDA_GRAPH_INSTANTIATE_SUCCESS;
    executable_claim(executable, graph);
    return GIVE(handle, executable->object.handle);
}

CUresult driver_cuGraphInstantiateWithFlags(CUgraphExec *handle, CUgraph graph, unsigned long long flags)
{
    struct flaw flaw;
    return instantiate(handle, graph, flags, &flaw);
}

CUresult driver_cuGraphInstantiate_v2(CUgraphExec *handle, CUgraph graph, CUgraphNode *culprit, char *log, size_t size)
{
    struct flaw flaw;
    CUresult status = instantiate(handle, graph, 0, &flaw);
    OFFER(culprit, flaw.node);
    if (size)
        OFFER(log, '\0');
    return status;
}

CUresult driver_cuGraphInstantiateWithParams(CUgraphExec *handle, CUgraph graph,
                                             CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    const uint64_t upload = CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    struct flaw flaw;
    if (!parameters)
        return CUDA_ERROR_INVALID_VALUE;
    CUresult status = instantiate(handle, graph, parameters->flags & ~upload, &flaw);
    if (!status && parameters->flags & upload && (status = driver_cuGraphUpload(*handle, parameters->hUploadStream))) {
        driver_cuGraphExecDestroy(*handle);
        flaw.result = CUDA_GRAPH_INSTANTIATE_ERROR;
    }
    parameters->result_out = flaw.result;
    parameters->hErrNode_out = flaw.node;
    return status;
}

CUresult driver_cuGraphExecGetFlags(CUgraphExec handle, cuuint64_t *flags)
{
    struct executable *executable;
    TRY(executable_get(handle, &executable));
    return GIVE(flags, executable->flags & ~CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
}

CUresult driver_cuGraphExecDestroy(CUgraphExec handle)
{
    struct executable *executable;
    TRY(capture_forbid_unsafe("an executable graph was destroyed"));
    TRY(executable_get(handle, &executable));
    object_close(executable);
    return CUDA_SUCCESS;
}
