/* The program's own resources, which graphs keep alive. */
#include <limits.h>

#include "driver/graphs/graph.h"
#include "driver/task.h"

struct user_object {
    struct object object;
    struct work *destructor;
    size_t program_references;
};

/* Destructors run on the thread for host functions, but apart from all contexts and their faults. */
static void close_user_object(void *object)
{
    static struct device device;
    static struct context nowhere = {.object.references = 1, .device = &device, .root = &nowhere};
    struct work *destructor = ((struct user_object *)object)->destructor;
    struct task *task = task_create(destructor, &nowhere, 0);
    if (task)
        task_commit(task);
    task_release(task);
    work_release(destructor);
}

static const struct object_class user_object_class = {sizeof(struct user_object), .close = close_user_object};

static bool count_is_valid(unsigned count)
{
    return count && count <= INT_MAX;
}

static CUresult get(CUuserObject handle, unsigned count, struct user_object **object)
{
    *object = object_find(&user_object_class, handle);
    return *object && count_is_valid(count) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuUserObjectCreate(CUuserObject *handle, void *data, CUhostFn destroy, unsigned count, unsigned flags)
{
    struct work *destructor;
    if (!handle || !count_is_valid(count) || flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(work_for_host((struct host_work){.function = destroy, .data = data}, &destructor));
    struct user_object *object = object_create(&user_object_class, NULL);
    if (!object) {
        work_release(destructor);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    object->destructor = destructor;
    *handle = object->object.handle;
    return driver_cuUserObjectRetain(*handle, count);
}

CUresult driver_cuUserObjectRetain(CUuserObject handle, unsigned count)
{
    struct user_object *object;
    TRY(get(handle, count, &object));
    object->object.references += count;
    object->program_references += count;
    return CUDA_SUCCESS;
}

CUresult driver_cuUserObjectRelease(CUuserObject handle, unsigned count)
{
    struct user_object *object;
    TRY(get(handle, count, &object));
    if (count > object->program_references)
        return CUDA_ERROR_INVALID_VALUE;
    object->program_references -= count;
    held_release(object, count);
    return CUDA_SUCCESS;
}

CUresult driver_cuGraphRetainUserObject(CUgraph graph_handle, CUuserObject handle, unsigned count, unsigned flags)
{
    struct graph *graph;
    struct user_object *object;
    TRY(graph_get(graph_handle, &graph));
    TRY(get(handle, count, &object));
    if (flags & ~CU_GRAPH_USER_OBJECT_MOVE || (flags && count > object->program_references))
        return CUDA_ERROR_INVALID_VALUE;
    if (!holdings_add(&graph->holdings, object, count))
        return CUDA_ERROR_OUT_OF_MEMORY;
    return flags ? driver_cuUserObjectRelease(handle, count) : CUDA_SUCCESS;
}

CUresult driver_cuGraphReleaseUserObject(CUgraph graph_handle, CUuserObject handle, unsigned count)
{
    struct graph *graph;
    struct user_object *object;
    TRY(graph_get(graph_handle, &graph));
    TRY(get(handle, count, &object));
    return holdings_remove(&graph->holdings, object, count) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
