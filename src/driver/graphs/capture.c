#include "driver/graphs/capture.h"

#include <stdlib.h>
#include <string.h>

#include "driver/graphs/graph.h"

/* The nodes that the next one will follow. They are handles, in the form in which the program may ask for them. */
struct tips {
    CUgraphNode *nodes;
    CUgraphEdgeData *data;
    size_t count;
};

/* It is open until it has ended. */
struct capture {
    struct object object;
    uint64_t id, thread;
    CUstreamCaptureMode mode;
    struct graph *graph;
    bool owns_graph, is_invalid;
    struct stream *origin;
    struct chain members;
    size_t loose_count; /* Of captured nodes that nothing follows. At the end, all must be tips of the origin. */
    struct link link;
};

/* A stream's part in a capture. */
struct member {
    struct capture *capture;
    struct stream *stream;
    struct tips tips;
    struct link link;
};

/* An event's last record, if that was captured. Its handle is closed at once. */
struct captured_record {
    struct object object;
    struct capture *capture;
    struct tips tips;
};

static struct chain captures;
static _Thread_local CUstreamCaptureMode thread_mode;
static _Thread_local uint64_t thread_id; /* From its first capture on. */

#define FOR_EACH_CAPTURE(capture_) FOR_EACH_IN_CHAIN (struct capture, capture_, captures, link)

static struct dependencies as_dependencies(const struct tips *tips)
{
    return (struct dependencies){tips->nodes, tips->data, tips->count};
}

static void tips_release(struct tips *tips)
{
    free(tips->nodes);
    free(tips->data);
}

/* Leaves out those that it has, and always leaves room for one. `more` may be its own arrays. */
static CUresult tips_add(struct tips *tips, struct dependencies more)
{
    size_t room = tips->count + more.count + 1;
    struct tips sum = {calloc(room, sizeof *sum.nodes), calloc(room, sizeof *sum.data), 0};
    if (!sum.nodes || !sum.data) {
        tips_release(&sum);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    uint64_t mark = driver_new_id();
    const struct dependencies parts[] = {as_dependencies(tips), more};
    for (const struct dependencies *part = parts; part < parts + COUNT_OF(parts); part++)
        for (size_t i = 0; i < part->count; i++) {
            struct node *node;
            if (node_get(part->nodes[i], &node) || node->mark == mark)
                continue;
            node->mark = mark;
            sum.nodes[sum.count] = part->nodes[i];
            sum.data[sum.count++] = edge_data_at(part->data, i);
        }
    tips_release(tips);
    *tips = sum;
    return CUDA_SUCCESS;
}

/* These nodes no longer need to be joined. */
static void tie(struct capture *capture, struct dependencies nodes)
{
    for (size_t i = 0; i < nodes.count; i++) {
        struct node *node;
        if (!node_get(nodes.nodes[i], &node) && node->loose_in == capture->id) {
            node->loose_in = 0;
            capture->loose_count--;
        }
    }
}

static CUresult join(struct capture *capture, struct stream *stream, struct dependencies first)
{
    struct member *member = calloc(1, sizeof *member);
    if (!member || tips_add(&member->tips, first)) {
        free(member);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    member->capture = capture;
    member->stream = stream;
    chain_append(&capture->members, &member->link);
    stream->capturing = member;
    return CUDA_SUCCESS;
}

static void dismiss(struct member *member)
{
    member->stream->capturing = NULL;
    chain_remove(&member->link);
    tips_release(&member->tips);
    free(member);
}

static void close_capture(void *object)
{
    struct capture *capture = object;
    for (struct link *link; (link = chain_take(&capture->members));)
        dismiss(CONTAINER(link, struct member, link));
    chain_remove(&capture->link);
    capture->graph->is_captured = false;
    if ((capture->owns_graph || capture->is_invalid) && !capture->graph->owner)
        object_close(capture->graph);
    object_release(capture->graph);
}

static void destroy_record(void *object)
{
    struct captured_record *record = object;
    tips_release(&record->tips);
    object_release(record->capture);
}

static const struct object_class capture_class = {sizeof(struct capture), .close = close_capture};
static const struct object_class record_class = {sizeof(struct captured_record), .destroy = destroy_record};

void capture_leave(struct stream *stream)
{
    if (stream->capturing && stream->capturing->capture->origin == stream)
        object_close(stream->capturing->capture);
    else if (stream->capturing)
        dismiss(stream->capturing);
}

/* A body's owner may be destroyed in the middle of a capture into it. */
static bool is_active(const struct capture *capture)
{
    return object_handle(capture) && !capture->is_invalid && object_handle(capture->graph);
}

static CUresult status_of(const struct capture *capture)
{
    return is_active(capture) ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

static CUresult invalidate(struct capture *capture, CUresult status, const char *what)
{
    if (is_active(capture))
        driver_explain(status, "a stream capture failed because %s", what);
    capture->is_invalid = true;
    return status;
}

CUresult capture_note(const struct stream *stream, CUresult status, const char *what)
{
    return status && stream->capturing ? invalidate(stream->capturing->capture, status, what) : status;
}

static bool has_stream_in(const struct capture *capture, const struct context *context, bool only_blocking)
{
    FOR_EACH_IN_CHAIN (struct member, member, capture->members, link) {
        const struct context *own = member->stream->object.context;
        if (only_blocking ? own == context && member->stream->kind == STREAM_BLOCKING
                          : own == context || own->root == context)
            return true;
    }
    return false;
}

static bool blocks(const struct capture *capture, const struct stream *stream)
{
    return stream->kind == STREAM_LEGACY && has_stream_in(capture, stream->object.context, true);
}

bool capture_concerns(const struct stream *stream)
{
    FOR_EACH_CAPTURE (capture)
        if (stream->capturing || blocks(capture, stream))
            return true;
    return false;
}

static CUresult forbid_legacy(const struct stream *stream)
{
    CUresult status = CUDA_SUCCESS;
    FOR_EACH_CAPTURE (capture)
        if (blocks(capture, stream))
            status = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                                "the default stream was used, and would have to wait for the captured one; use the "
                                "captured stream, or create it with cudaStreamNonBlocking");
    return status;
}

CUresult capture_forbid(const struct stream *stream, const char *what)
{
    return stream->capturing ? capture_note(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, what)
                             : forbid_legacy(stream);
}

CUresult capture_forbid_context(const struct context *context, const char *what)
{
    CUresult status = CUDA_SUCCESS;
    FOR_EACH_CAPTURE (capture)
        if (has_stream_in(capture, context, false))
            status = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, what);
    return status;
}

CUresult capture_event_status(const struct event *event)
{
    if (!event->captured)
        return CUDA_SUCCESS;
    if (is_active(event->captured->capture))
        return CUDA_ERROR_CAPTURED_EVENT;
    return driver_explain(CUDA_ERROR_INVALID_VALUE,
                          "this event was last recorded in a stream capture, where it only marks an edge of the "
                          "graph; record it with cudaEventRecordExternal to have each launch record it");
}

CUresult capture_forbid_event(const struct event *event)
{
    CUresult status = capture_event_status(event);
    return status ? invalidate(event->captured->capture, status,
                               "the host waited for, or asked about, an event that was recorded in it")
                  : CUDA_SUCCESS;
}

CUresult capture_forbid_unsafe(const char *what)
{
    CUresult status = CUDA_SUCCESS;
    FOR_EACH_CAPTURE (capture) {
        bool is_concerned = capture->thread == thread_id ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED
                                                         : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                                                               thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
        if (is_concerned && thread_mode != CU_STREAM_CAPTURE_MODE_RELAXED)
            status = invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, what);
    }
    return status;
}

/* Whether a stream that a capture concerns takes another node. */
static CUresult check_member(const struct stream *stream)
{
    return stream->capturing ? status_of(stream->capturing->capture) : forbid_legacy(stream);
}

static void advance(struct member *member, struct node *node)
{
    tie(member->capture, as_dependencies(&member->tips));
    node->loose_in = member->capture->id;
    member->capture->loose_count++;
    member->tips.nodes[0] = node->object.handle;
    member->tips.data[0] = (CUgraphEdgeData){0};
    member->tips.count = 1;
}

static CUresult capture_node(struct stream *stream, CUgraphNodeParams *parameters)
{
    struct node *node;
    TRY(check_member(stream));
    struct member *member = stream->capturing;
    CUresult status = graph_add(member->capture->graph, as_dependencies(&member->tips), parameters, &node);
    if (status)
        return invalidate(member->capture, status, "an allocation was refused, or a free of what no graph allocates");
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
    TRY(graph_add_action(member->capture->graph, as_dependencies(&member->tips), action, &node));
    advance(member, node);
    return CUDA_SUCCESS;
}

CUresult capture_work(struct stream *stream, struct work *work)
{
    bool has_node =
        work->kind != WORK_NOTHING && work->kind != WORK_CUSTOM && !(work->kind == WORK_HOST && work->host.callback);
    CUresult status = has_node
                          ? check_member(stream)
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

static CUresult record(struct member *member, struct event *event)
{
    struct captured_record *record = object_retain(object_create(&record_class, NULL));
    object_close(record);
    if (!record || tips_add(&record->tips, as_dependencies(&member->tips))) {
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
    struct dependencies tips = as_dependencies(&event->captured->tips);
    if (!is_active(capture))
        return capture_note(stream, capture_event_status(event), "it waited for an event of an earlier capture");
    if (member && member->capture != capture) {
        const char *what = "one capture waited for an event of another";
        invalidate(member->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE, what);
        return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_MERGE, what);
    }
    if (stream->kind == STREAM_LEGACY)
        return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                          "the default stream waited for one of its events");
    return member ? tips_add(&member->tips, tips) : join(capture, stream, tips);
}

CUresult capture_event(struct stream *stream, enum work_kind kind, struct event *event, bool is_external)
{
    struct work *work;
    TRY(check_member(stream));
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
    return invalidate(stream->capturing->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                      "it waited for an event that was recorded outside it; wait with cudaEventWaitExternal");
}

static bool mode_is_valid(CUstreamCaptureMode mode)
{
    return (unsigned)mode <= CU_STREAM_CAPTURE_MODE_RELAXED;
}

/* Into a new graph if none is given. */
static CUresult begin(CUstream handle, struct graph *graph, struct dependencies first, CUstreamCaptureMode mode)
{
    struct stream *stream;
    TRY(stream_get(handle, &stream));
    if (!mode_is_valid(mode))
        return CUDA_ERROR_INVALID_VALUE;
    if (stream->kind == STREAM_LEGACY)
        return driver_explain(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                              "the default stream cannot be captured; create a stream, or use cudaStreamPerThread");
    if (stream->capturing || (graph && graph->is_captured))
        return CUDA_ERROR_ILLEGAL_STATE;
    struct graph *own = graph ? NULL : graph_create();
    struct capture *capture = graph || own ? object_create(&capture_class, NULL) : NULL;
    if (!capture) {
        object_close(own);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    thread_id = thread_id ? thread_id : driver_new_id();
    *capture = (struct capture){capture->object,   driver_new_id(), thread_id, mode, object_retain(own ? own : graph),
                                .owns_graph = own, .origin = stream};
    capture->graph->is_captured = true;
    chain_append(&captures, &capture->link);
    CUresult status = join(capture, stream, first);
    if (status)
        object_close(capture);
    return status;
}

CUresult driver_cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode)
{
    return begin(stream, NULL, (struct dependencies){0}, mode);
}

CUresult driver_cuStreamBeginCapture(CUstream stream)
{
    return driver_cuStreamBeginCapture_v2(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
}

CUresult driver_cuStreamBeginCaptureToGraph(CUstream stream, CUgraph handle, const CUgraphNode *nodes,
                                            const CUgraphEdgeData *data, size_t count, CUstreamCaptureMode mode)
{
    struct graph *graph;
    struct dependencies first = {nodes, data, count};
    TRY(graph_get(handle, &graph));
    TRY(dependencies_check(graph, first));
    return begin(stream, graph, first, mode);
}

static CUresult check_end(struct member *member)
{
    struct capture *capture = member->capture;
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && capture->thread != thread_id)
        return CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    TRY(status_of(capture));
    tie(capture, as_dependencies(&member->tips));
    if (capture->loose_count)
        return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNJOINED,
                          "another stream was forked from it and not joined; record an event there, and wait for that "
                          "in the first stream");
    return CUDA_SUCCESS;
}

CUresult driver_cuStreamEndCapture(CUstream handle, CUgraph *graph)
{
    struct stream *stream;
    TRY(stream_get(handle, &stream));
    OFFER(graph, NULL);
    if (!stream->capturing)
        return CUDA_ERROR_ILLEGAL_STATE;
    struct capture *capture = stream->capturing->capture;
    if (capture->origin != stream)
        return invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "it was ended in another stream than began it");
    CUresult status = check_end(stream->capturing);
    if (!status && graph) {
        *graph = capture->graph->object.handle;
        capture->owns_graph = false;
    }
    object_close(capture);
    return status;
}

CUresult driver_cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id,
                                          CUgraph *graph, const CUgraphNode **nodes, const CUgraphEdgeData **data,
                                          size_t *count)
{
    struct stream *stream;
    TRY(stream_get(handle, &stream));
    if (!status || (data && !nodes))
        return CUDA_ERROR_INVALID_VALUE;
    const struct member *member = stream->capturing;
    *status = !member                      ? CU_STREAM_CAPTURE_STATUS_NONE
              : status_of(member->capture) ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                           : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (!member)
        return capture_concerns(stream) ? CUDA_ERROR_STREAM_CAPTURE_IMPLICIT : CUDA_SUCCESS;
    if (status_of(member->capture))
        return CUDA_SUCCESS;
    for (size_t i = 0; nodes && !data && i < member->tips.count; i++)
        if (!edge_data_equal(member->tips.data[i], (CUgraphEdgeData){0}))
            return CUDA_ERROR_LOSSY_QUERY;
    OFFER(id, member->capture->id);
    OFFER(graph, member->capture->graph->object.handle);
    OFFER(nodes, member->tips.nodes);
    OFFER(data, member->tips.data);
    OFFER(count, member->tips.count);
    return CUDA_SUCCESS;
}

CUresult driver_cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                          CUgraph *graph, const CUgraphNode **nodes, size_t *count)
{
    return driver_cuStreamGetCaptureInfo_v3(stream, status, id, graph, nodes, NULL, count);
}

CUresult driver_cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id)
{
    return driver_cuStreamGetCaptureInfo_v2(stream, status, id, NULL, NULL, NULL);
}

CUresult driver_cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    return driver_cuStreamGetCaptureInfo(stream, status, NULL);
}

CUresult driver_cuStreamUpdateCaptureDependencies_v2(CUstream handle, CUgraphNode *nodes, const CUgraphEdgeData *data,
                                                     size_t count, unsigned flags)
{
    struct stream *stream;
    struct dependencies given = {nodes, data, count};
    TRY(stream_get(handle, &stream));
    struct member *member = stream->capturing;
    if (flags > CU_STREAM_SET_CAPTURE_DEPENDENCIES)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(member ? status_of(member->capture) : CUDA_ERROR_ILLEGAL_STATE);
    for (size_t i = 0; i < count; i++) {
        struct node *node;
        TRY(graph_member(member->capture->graph, nodes ? nodes[i] : NULL, &node));
    }
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES) {
        tie(member->capture, as_dependencies(&member->tips));
        member->tips.count = 0;
    }
    return tips_add(&member->tips, given);
}

CUresult driver_cuStreamUpdateCaptureDependencies(CUstream stream, CUgraphNode *nodes, size_t count, unsigned flags)
{
    return driver_cuStreamUpdateCaptureDependencies_v2(stream, nodes, NULL, count, flags);
}

CUresult driver_cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    if (!mode || !mode_is_valid(*mode))
        return CUDA_ERROR_INVALID_VALUE;
    CUstreamCaptureMode former = thread_mode;
    thread_mode = *mode;
    return GIVE(mode, former);
}
