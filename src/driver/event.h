/* Events: places in a stream's order. */
#pragma once
#include "device/ranges.h"
#include "driver/task.h"

/* Counts an event's records, in memory that other processes share. */
struct event_signal {
    _Atomic uint64_t recorded, completed;
};

struct event {
    struct object object;
    unsigned flags;
    struct task *record;              /* The last one in this process, or NULL. */
    struct captured_record *captured; /* An object, if the last record was captured instead. */
    struct event_signal *signal;      /* Only between processes. */
    struct range signal_block;        /* Where that is, in the process that made the event. */
};

/* With the reason if it or its context cannot be used. */
CUresult event_get(CUevent handle, struct event **event);

/* For the tasks of WORK_RECORD and WORK_WAIT: when they are made, when a record's turn has come, and to ask whether
 * the record in another process that a wait is for has completed. */
void event_attach(struct task *task);
void event_complete(struct task *task);
bool event_is_reached(const struct task *task);
