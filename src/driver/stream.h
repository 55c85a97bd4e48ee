/* Streams: the order in which work runs. */
#pragma once
#include "driver/task.h"

enum { GREATEST_PRIORITY = -5 };

struct stream {
    struct object object;
    uint64_t id;
    enum stream_kind kind;
    struct task *last;
    struct task *milestone; /* Waited for now and then, to keep the queue's length within bounds. */
    unsigned since_milestone;
    struct link thread_link;  /* Of a thread's default stream. */
    struct member *capturing; /* Its part in a capture, or NULL. */
    struct stream_attributes {
        int priority;
        CUsynchronizationPolicy policy;
        CUaccessPolicyWindow window;
        CUlaunchMemSyncDomain domain;
        CUlaunchMemSyncDomainMap domain_map;
    } attributes;
};

struct stream *stream_create(struct context *context, enum stream_kind kind);
/* A new stream for the program. */
CUresult stream_open(struct context *context, unsigned flags, int priority, CUstream *handle);
/* The stream behind any handle, the special ones included, with the reason if it or its context cannot be used. */
CUresult stream_get(CUstream handle, struct stream **stream);

/* When the call that submits work returns. */
enum submission {
    SUBMIT_AND_RETURN,
    SUBMIT_AND_STAGE, /* Once a copy no longer needs its source. */
    SUBMIT_AND_WAIT,
};

/* All work that is put into a stream passes through here. Takes over the caller's reference to it, whatever the
 * result. It may wait. */
CUresult stream_submit(struct stream *stream, struct work *work, enum submission submission);
/* The two halves of that, for callers that need the task, or have more for it to follow.
 * The first is like task_create(), and puts the task in the stream's order. */
struct task *stream_append(struct stream *stream, struct work *work, size_t room);
/* Commits and releases the task. It may wait. */
CUresult stream_commit(struct stream *stream, struct task *task, bool wait);

static inline int priority_in_range(int priority)
{
    return priority > 0 ? 0 : MAXIMUM(priority, GREATEST_PRIORITY);
}

/* Whether a launch attribute's value is in range. False for one that is not known. */
bool attribute_is_valid(CUlaunchAttributeID id, const CUlaunchAttributeValue *value);
