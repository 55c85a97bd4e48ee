/* The insides of a capture. */
#pragma once
#include "driver/graphs/capture.h"
#include "driver/graphs/graph.h"

/* The nodes that the next one will follow. They are handles, in the form in which the program may ask for them. */
struct tips {
    CUgraphNode *nodes;
    CUgraphEdgeData *data;
    size_t count, room;
    bool may_repeat;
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

/* Drops each node's repeats. That waits until the tips are used, so that joining many streams takes linear time. */
struct dependencies tips_settle(struct tips *tips);
/* Always leaves room for one. `more` may be its own arrays, once they are settled. */
CUresult tips_add(struct tips *tips, struct dependencies more);
void tips_release(struct tips *tips);

bool capture_is_active(const struct capture *capture);
/* Returns `status`. */
CUresult capture_invalidate(struct capture *capture, CUresult status, const char *what);
/* Whether a stream that a capture concerns takes another node. */
CUresult capture_check_stream(const struct stream *stream);
CUresult capture_join(struct capture *capture, struct stream *stream, struct dependencies first);
/* These nodes no longer need to be joined. */
void capture_tie(struct capture *capture, struct dependencies nodes);
