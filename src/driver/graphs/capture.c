/* The life of a capture, and what it forbids. */
#include <stdlib.h>

#include "driver/graphs/capture_state.h"

static struct chain captures;
static _Thread_local CUstreamCaptureMode thread_mode;
static _Thread_local uint64_t thread_id; /* From its first capture on. */

#define FOR_EACH_CAPTURE(capture_) FOR_EACH_IN_CHAIN (struct capture, capture_, captures, link)

void tips_release(struct tips *tips)
{
    free(tips->nodes);
    free(tips->data);
}

/* `more` may lie in the same arrays. There must be room. */
static void append(struct tips *tips, struct dependencies more)
{
    for (size_t i = 0; i < more.count; i++) {
        tips->nodes[tips->count] = more.nodes[i];
        tips->data[tips->count++] = edge_data_at(more.data, i);
    }
    tips->may_repeat = true;
}

struct dependencies tips_settle(struct tips *tips)
{
    if (tips->may_repeat) {
        uint64_t mark = driver_new_id();
        size_t count = tips->count;
        tips->count = 0;
        tips->may_repeat = false;
        for (size_t i = 0; i < count; i++) {
            struct node *node;
            if (node_get(tips->nodes[i], &node) || node->mark == mark)
                continue;
            node->mark = mark;
            tips->nodes[tips->count] = tips->nodes[i];
            tips->data[tips->count++] = tips->data[i];
        }
    }
    return (struct dependencies){tips->nodes, tips->data, tips->count};
}

CUresult tips_add(struct tips *tips, struct dependencies more)
{
    if (tips->count + more.count < tips->room) {
        append(tips, more);
        return CUDA_SUCCESS;
    }
    struct dependencies own = tips_settle(tips);
    size_t room = 2 * own.count + more.count + 1;
    struct tips sum = {calloc(room, sizeof *sum.nodes), calloc(room, sizeof *sum.data), .room = room};
    if (!sum.nodes || !sum.data) {
        tips_release(&sum);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    append(&sum, own);
    append(&sum, more);
    tips_release(tips);
    *tips = sum;
    return CUDA_SUCCESS;
}

void capture_tie(struct capture *capture, struct dependencies nodes)
{
    for (size_t i = 0; i < nodes.count; i++) {
        struct node *node;
        if (!node_get(nodes.nodes[i], &node) && node->loose_in == capture->id) {
            node->loose_in = 0;
            capture->loose_count--;
        }
    }
}

CUresult capture_join(struct capture *capture, struct stream *stream, struct dependencies first)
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

static const struct object_class capture_class = {sizeof(struct capture), .close = close_capture};

void capture_leave(struct stream *stream)
{
    if (stream->capturing && stream->capturing->capture->origin == stream)
        object_close(stream->capturing->capture);
    else if (stream->capturing)
        dismiss(stream->capturing);
}

/* A body's owner may be destroyed in the middle of a capture into it. */
bool capture_is_active(const struct capture *capture)
{
    return object_handle(capture) && !capture->is_invalid && object_handle(capture->graph);
}

static CUresult status_of(const struct capture *capture)
{
    return capture_is_active(capture) ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

CUresult capture_invalidate(struct capture *capture, CUresult status, const char *what)
{
    if (capture_is_active(capture))
        driver_explain(status, "a stream capture failed because %s", what);
    capture->is_invalid = true;
    return status;
}

CUresult capture_note(const struct stream *stream, CUresult status, const char *what)
{
    return status && stream->capturing ? capture_invalidate(stream->capturing->capture, status, what) : status;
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
            status =
                capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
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
            status = capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, what);
    return status;
}

CUresult capture_event_status(const struct event *event)
{
    if (!event->captured)
        return CUDA_SUCCESS;
    if (capture_is_active(event->captured->capture))
        return CUDA_ERROR_CAPTURED_EVENT;
    return driver_explain(CUDA_ERROR_INVALID_VALUE,
                          "this event was last recorded in a stream capture, where it only marks an edge of the "
                          "graph; record it with cudaEventRecordExternal to have each launch record it");
}

CUresult capture_forbid_event(const struct event *event)
{
    CUresult status = capture_event_status(event);
    return status ? capture_invalidate(event->captured->capture, status,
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
            status = capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, what);
    }
    return status;
}

CUresult capture_check_stream(const struct stream *stream)
{
    return stream->capturing ? status_of(stream->capturing->capture) : forbid_legacy(stream);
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
    CUresult status = capture_join(capture, stream, first);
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
    capture_tie(capture, tips_settle(&member->tips));
    if (capture->loose_count)
        return capture_invalidate(
            capture, CUDA_ERROR_STREAM_CAPTURE_UNJOINED,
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
        return capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED,
                                  "it was ended in another stream than began it");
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
    struct member *member = stream->capturing;
    *status = !member                      ? CU_STREAM_CAPTURE_STATUS_NONE
              : status_of(member->capture) ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                           : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (!member)
        return capture_concerns(stream) ? CUDA_ERROR_STREAM_CAPTURE_IMPLICIT : CUDA_SUCCESS;
    if (status_of(member->capture))
        return CUDA_SUCCESS;
    struct dependencies tips = tips_settle(&member->tips);
    for (size_t i = 0; nodes && !data && i < tips.count; i++)
        if (!edge_data_equal(tips.data[i], (CUgraphEdgeData){0}))
            return CUDA_ERROR_LOSSY_QUERY;
    OFFER(id, member->capture->id);
    OFFER(graph, member->capture->graph->object.handle);
    OFFER(nodes, tips.nodes);
    OFFER(data, tips.data);
    OFFER(count, tips.count);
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
        capture_tie(member->capture, tips_settle(&member->tips));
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
