/* Stream capture, as the rest of the driver meets it. A mistake invalidates the capture, and the first one is
 * explained to the user. */
#pragma once
#include "driver/event.h"
#include "driver/pool.h"
#include "driver/stream.h"

/* Whether what is done with this stream concerns a capture: it is captured, or it is the legacy stream and would have
 * to wait for one that is. Only then may the next four be called. */
bool capture_concerns(const struct stream *stream);
/* Takes the place of stream_submit(). */
CUresult capture_work(struct stream *stream, struct work *work);
CUresult capture_allocation(struct stream *stream, const struct pool *pool, size_t size, CUdeviceptr *address);
CUresult capture_free(struct stream *stream, CUdeviceptr address);
/* A record or a wait. It is also for the wait of any stream for an event that was last recorded in a capture. */
CUresult capture_event(struct stream *stream, enum work_kind kind, struct event *event, bool is_external);

/* These refuse what cannot be done if a capture is concerned. `what` completes "the capture failed because". */
CUresult capture_forbid(const struct stream *stream, const char *what);
CUresult capture_forbid_context(const struct context *context, const char *what);
CUresult capture_forbid_event(const struct event *event);
/* For the calls that CUDA deems unsafe, and allows or not by the modes of captures and threads. */
CUresult capture_forbid_unsafe(const char *what);

/* What capture_forbid_event() gives, without harm to the capture. */
CUresult capture_event_status(const struct event *event);
/* Passes a status on. An error invalidates the stream's capture, if it has one. */
CUresult capture_note(const struct stream *stream, CUresult status, const char *what);
/* The stream is being closed. */
void capture_leave(struct stream *stream);
