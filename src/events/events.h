/* What a tool may subscribe to. The driver and the engine publish here, and never name a tool. */
#pragma once
#include "ir/ir.h"

struct launch_event {
    const char *kernel;
    int device;
    uint32_t grid[3], block[3];
};

/* A call of an API function. The runtime's own calls of the driver come between its start and its finish. */
struct call_event {
    const char *symbol;
    const char *result_type, *parameters; /* In C, as the header declares them. */
    const void *const *arguments;         /* The address of each. */
    const void *return_address;
};

/* Any member may be NULL. They are called from any thread. */
struct subscriber {
    void (*call_started)(const struct call_event *call);
    void (*call_finished)(const struct call_event *call, const void *result);
    /* A kernel was lowered and is not yet optimized: the moment to add probes (ir/probes.h). */
    void (*kernel_lowered)(struct ir_program *program);
    void (*launch_started)(const struct launch_event *launch);
    /* Something that the engine counts about itself grew by `amount`. `name` is a string constant. */
    void (*engine_counted)(const char *name, uint64_t amount);
    struct subscriber *next;
};

/* Before the first CUDA call does its work, and for the life of the process. */
void events_subscribe(struct subscriber *subscriber);

extern struct subscriber *events_subscribers;

#define PUBLISH(event, ...)                                                                                       \
    for (const struct subscriber *subscriber_ = events_subscribers; subscriber_; subscriber_ = subscriber_->next) \
        if (subscriber_->event)                                                                                   \
    subscriber_->event(__VA_ARGS__)
