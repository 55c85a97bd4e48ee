/* The probes, each with its detail, operands and results. */
#pragma once
#include "check/kernels/kernel.h"

/* An access_site. A load gives the shadow of each element. A store that may move unset values ends with theirs. */
enum { ACCESS_ADDRESS, ACCESS_ORIGIN, ACCESS_DIGEST, ACCESS_SHADOWS };
ir_probe *probe_of_access(void);
/* An access_site; the address, and whether the atomic changed what was there. */
ir_probe probe_atomic_result;

enum decision { DECIDES_BRANCH, DECIDES_ADDRESS, DECIDES_ATOMIC, DECIDES_STORE, DECIDES_OUTPUT, DECISION_COUNT };
extern const char *const decisions[DECISION_COUNT];

/* For the lanes whose value is unset. An item of `decisions`; the value's shadow. */
ir_probe probe_decision;

/* A function begins. The local address of its variables, and their size. */
ir_probe probe_frame;

/* For the lanes that a collective's mask leaves out. A place; the mask. */
ir_probe probe_omitted_lanes;
/* The mask of members. */
ir_probe probe_warp_barrier;
/* After a shuffle or a vote. */
ir_probe probe_exchange;
/* An enum ir_scope. */
ir_probe probe_fence;

struct barrier_site {
    const struct place *place;
    bool is_for_cluster;
    bool is_alike_for_warp; /* The lanes of a warp must come to this one instruction, */
    bool is_alike_for_all;  /* and as with __syncthreads, so must all warps. */
};

/* A barrier_site; the barrier's number and count of threads. The departure also gets the arrival's result. */
ir_probe probe_arrival, probe_departure;
/* The address, the phase, and whether it is over. */
ir_probe probe_mbarrier_test;

struct queue_site {
    enum queue queue;
    bool commits, waits;
    uint32_t groups_left;
};

/* A queue_site. */
ir_probe probe_queue;

/* A place; the address and, after malloc, the size. */
ir_probe probe_malloc, probe_free;

/* Fills in the kernel's observer. */
void kernel_observe(struct checked_kernel *kernel);
