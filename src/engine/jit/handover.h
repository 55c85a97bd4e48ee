/* Moves a warp between the interpreter and the versions of compiled code. */
#pragma once
#include "engine/barriers.h"
#include "engine/jit/tiers.h"

enum handover {
    HANDOVER_AGAIN,     /* The warp has moved on, or exited. */
    HANDOVER_INTERPRET, /* The interpreter must run its current block. */
    HANDOVER_AT_BARRIER,
};

/* Brings an interpreted warp into compiled form, if there is code for it and its values fit. */
bool handover_enter(struct warp *warp);
/* The part of handover_run() that a converged warp seldom needs. */
enum handover handover_run_masked(struct warp *warp);
void handover_side_exit(struct warp *warp, uint32_t stop);

static inline enum handover handover_call(struct warp *warp)
{
    compiled_code *code = (compiled_code *)warp->version->code.run;
    uint32_t stop = code(warp, warp->block, warp->current.block, warp->current.lanes);
    uint32_t kind = stop % (1 << STOP_KIND_BITS), detail = stop >> STOP_KIND_BITS;
    if (kind == STOP_FINISHED) {
        warp->live = warp->current.lanes = 0;
        return HANDOVER_AGAIN;
    }
    if (kind != STOP_AT_BARRIER) {
        handover_side_exit(warp, stop);
        return HANDOVER_AGAIN;
    }
    barrier_wait(warp, detail % BARRIER_COUNT, detail >> STOP_BARRIER_BITS, 0);
    return HANDOVER_AT_BARRIER;
}

static inline enum handover handover_run(struct warp *warp)
{
    return warp->version->specialization.masked ? handover_run_masked(warp) : handover_call(warp);
}
