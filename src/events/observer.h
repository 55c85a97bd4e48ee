/* For a tool whose probes keep state. It names its observer in a kernel's program when that is lowered. */
#pragma once
#include "events/events.h"
#include "events/fault.h"

/* What a built-in routine does with some bytes. */
enum touch { TOUCH_READ, TOUCH_WRITE, TOUCH_ATOMIC, TOUCH_ARGUMENT /* Reads a value that decides what it does. */ };

/* The threads of a cluster that wait at one instruction. */
struct waiter {
    const struct ptx_instruction *origin;
    enum ir_operation operation; /* One that WAITS, or else they poll. */
    void *block_state;           /* Of the first of them, */
    uint32_t thread;             /* which has this number in its block. */
    uint32_t count;
};

enum stall_kind {
    STALL_MAY_GIVE_UP,  /* Some poll in a loop that counts its turns or reads a clock. */
    STALL_NEEDS_OTHERS, /* Those that poll will go on only if memory changes. */
    STALL_FINAL,        /* None polls, so the kernel fails. */
};

struct observer {
    size_t block_state_size; /* Each running block has so many bytes, which its probes get as `block_state`. */
    bool needs_one_worker;   /* So that its blocks always run in the same order. */
    bool counts_turns; /* The engines yield at different turns of a polling loop, so such a kernel is interpreted. */
    /* Under the driver's lock. Returns the launch's state, or NULL to have it run without any probes. */
    void *(*launch_starts)(struct observer *observer, const struct launch_event *launch);
    /* On the block's worker. `number` counts x first. False if the host has no memory, which fails the launch. */
    bool (*block_starts)(void *launch_state, void *block_state, uint64_t number);
    /* Not after a fault. */
    void (*block_ends)(void *block_state);
    /* Before the program can learn that it is over. `is_whole` unless a fault cut it short. */
    void (*launch_ends)(void *launch_state, bool is_whole);

    /* The rest may be NULL. */
    /* The kernel is being destroyed, and its program's arena with it. */
    void (*kernel_ends)(struct observer *observer);
    void (*launch_faults)(void *launch_state, const struct fault *fault); /* Before it ends. */
    /* Every thread of this block's cluster waits or has just yielded. True fails the kernel as a deadlock. */
    bool (*cluster_stalls)(void *block_state, enum stall_kind kind, const struct waiter *waiters, uint32_t count);
    /* The accesses that probes cannot see, apart from those to textures, surfaces and strings. */
    void (*builtin_touches)(const struct ir_call *call, unsigned lane, enum ir_space space, uint64_t address,
                            size_t size, enum touch touch);
    /* A thread or a copy counts toward the phase of this parity. */
    void (*mbarrier_is_signalled)(const struct ir_call *call, unsigned lane, uint32_t address, unsigned parity);
};
