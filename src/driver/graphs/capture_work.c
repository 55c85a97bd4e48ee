/* Turning what a captured stream is given into nodes and edges. */
#include "driver/graphs/capture_state.h"

static void advance(struct member *member, struct node *node)
{
    capture_tie(member->capture, tips_settle(&member->tips));
    node->loose_in = member->capture->id;
    member->capture->loose_count++;
    member->tips.nodes[0] = node->object.handle;
    member->tips.data[0] = (CUgraphEdgeData){0};
    member->tips.count = 1;
}

static CUresult capture_node(struct stream *stream, CUgraphNodeParams *parameters)
{
    struct node *node;
    TRY(capture_check_stream(stream));
    struct member *member = stream->capturing;
    CUresult status = graph_add(member->capture->graph, tips_settle(&member->tips), parameters, &node);
    if (status)
        return capture_invalidate(member->capture, status,
                                  "an allocation was refused, or a free of what no graph allocates");
    advance(member, node);
    return CUDA_SUCCESS;
}

CUresult capture_allocation(struct stream *stream, const struct pool *pool, size_t size, CUdeviceptr *address)
{
    CUmemAccessDesc peers[MAXIMUM_DEVICES];
    CUgraphNodeParams parameters = NODE_PARAMETERS(
        MEM_ALLOC, .alloc = {{.allocType = pool->properties.allocType, .location = pool->properties.location},
                             peers,
                             .bytesize = size});
    FOR_EACH_BIT (device, pool->access.read & ~device_bit(pool->device))
        peers[parameters.alloc.accessDescCount++] = (CUmemAccessDesc){
            {CU_MEM_LOCATION_TYPE_DEVICE, (int)device},
            pool->access.write >> device & 1 ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_READ};
    TRY(capture_node(stream, &parameters));
    return GIVE(address, parameters.alloc.dptr);
}

CUresult capture_free(struct stream *stream, CUdeviceptr address)
{
    return capture_node(stream, &NODE_PARAMETERS(MEM_FREE, .free = {address}));
}

static bool is_kernel(CUgraphNode handle, struct node **node)
{
    return node_get_of_type(handle, CU_GRAPH_NODE_TYPE_KERNEL, node) == CUDA_SUCCESS;
}

static const CUgraphEdgeData programmatic_edge = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                                  .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};

/* A kernel takes on its stream's attributes, and its wish to overlap the kernels before it becomes data of edges. */
static CUresult adapt_kernel(struct member *member, struct action **action)
{
    const struct stream_attributes *stream = &member->stream->attributes;
    const CUlaunchAttribute inherited[] = {
        {stream->priority ? CU_LAUNCH_ATTRIBUTE_PRIORITY : 0, .value.priority = stream->priority},
        {stream->window.num_bytes ? CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW : 0,
         .value.accessPolicyWindow = stream->window},
        {stream->domain ? CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN : 0, .value.memSyncDomain = stream->domain},
    };
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        if (inherited[i].id && !action_attribute(*action, inherited[i].id))
            TRY(action_set_attribute(action, inherited[i].id, &inherited[i].value));

    const CUlaunchAttributeValue *overlap =
        action_attribute(*action, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
    struct node *node;
    for (size_t i = 0; overlap && overlap->programmaticStreamSerializationAllowed && i < member->tips.count; i++)
        if (is_kernel(member->tips.nodes[i], &node) && !member->tips.data[i].from_port)
            member->tips.data[i] = programmatic_edge;
    return action_check_attributes(*action);
}

static CUresult add_work(struct member *member, struct work *work)
{
    struct action *action;
    struct node *node;
    TRY(action_from_work(work_retain(work), member->stream->object.context, &action));
    CUresult status = work->kind == WORK_KERNEL ? adapt_kernel(member, &action) : CUDA_SUCCESS;
    if (status) {
        action_release(action);
        return status;
    }
    /* Only a kernel can wait for another's trigger. Anything else waits for its end. */
    for (size_t i = 0; work->kind != WORK_KERNEL && i < member->tips.count; i++)
        if (member->tips.data[i].type)
            member->tips.data[i] = (CUgraphEdgeData){0};
    TRY(graph_add_action(member->capture->graph, tips_settle(&member->tips), action, &node));
    advance(member, node);
    return CUDA_SUCCESS;
}

CUresult capture_work(struct stream *stream, struct work *work)
{
    bool has_node =
        work->kind != WORK_NOTHING && work->kind != WORK_CUSTOM && !(work->kind == WORK_HOST && work->host.callback);
    CUresult status = has_node
                          ? capture_check_stream(stream)
                          : capture_forbid(stream, "a callback or a prefetch was put into it, which no node can be");
    if (!status)
        status = capture_note(stream, add_work(stream->capturing, work), "a node could not be added");
    work_release(work);
    return status;
}

static bool triggers(const struct node *kernel, CUlaunchAttributeID id, const struct event *event)
{
    const CUlaunchAttributeValue *value = action_attribute(kernel->action, id);
    return value && value->launchCompletionEvent.event == event->object.handle;
}

static void destroy_record(void *object)
{
    struct captured_record *record = object;
    tips_release(&record->tips);
    object_release(record->capture);
}

static const struct object_class record_class = {sizeof(struct captured_record), .destroy = destroy_record};

static CUresult record(struct member *member, struct event *event)
{
    struct captured_record *record = object_retain(object_create(&record_class, NULL));
    object_close(record);
    if (!record || tips_add(&record->tips, tips_settle(&member->tips))) {
        object_release(record);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    struct node *kernel;
    if (record->tips.count == 1 && is_kernel(record->tips.nodes[0], &kernel)) {
        if (triggers(kernel, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT, event))
            record->tips.data[0] = programmatic_edge;
        else if (triggers(kernel, CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT, event))
            record->tips.data[0].from_port = CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER;
    }
    record->capture = object_retain(member->capture);
    object_release(event->captured);
    event->captured = record;
    return CUDA_SUCCESS;
}

static CUresult wait_for_captured(struct stream *stream, const struct event *event)
{
    struct capture *capture = event->captured->capture;
    struct member *member = stream->capturing;
    struct dependencies tips = tips_settle(&event->captured->tips);
    if (!capture_is_active(capture))
        return capture_note(stream, capture_event_status(event), "it waited for an event of an earlier capture");
    if (member && member->capture != capture) {
        const char *what = "one capture waited for an event of another";
        capture_invalidate(member->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE, what);
        return capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_MERGE, what);
    }
    if (stream->kind == STREAM_LEGACY)
        return capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                                  "the default stream waited for one of its events");
    return member ? tips_add(&member->tips, tips) : capture_join(capture, stream, tips);
}

CUresult capture_event(struct stream *stream, enum work_kind kind, struct event *event, bool is_external)
{
    struct work *work;
    TRY(capture_check_stream(stream));
    if (is_external) {
        TRY(stream->capturing ? work_for_event(kind, event, &work) : CUDA_ERROR_ILLEGAL_STATE);
        return capture_work(stream, work);
    }
    if (kind == WORK_RECORD)
        return record(stream->capturing, event);
    if (event->captured)
        return wait_for_captured(stream, event);
    if (!event->record && !event->signal)
        return CUDA_SUCCESS;
    return capture_invalidate(stream->capturing->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                              "it waited for an event that was recorded outside it; wait with cudaEventWaitExternal");
}
