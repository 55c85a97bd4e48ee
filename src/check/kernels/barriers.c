/* Barriers of blocks and clusters: the order that they give, and whether all threads come to the same one. Also the
 * masks of a warp's collectives. */
#include <inttypes.h>

#include "check/kernels/ordering.h"
#include "check/kernels/probes.h"

enum { BARRIER_NUMBER, BARRIER_THREADS, BARRIER_GENERATION };

static uint32_t first_of(const struct ir_call *call, unsigned operand)
{
    return call->operands[operand]->b32[__builtin_ctz(call->active)];
}

static struct watched_barrier *barrier_of(const struct ir_call *call)
{
    const struct barrier_site *site = call->detail;
    struct watched_block *block = block_of(call);
    return site->is_for_cluster ? &block->leader->cluster_barrier : &block->barriers[first_of(call, BARRIER_NUMBER)];
}

static bool is_for_block(const struct ir_call *call)
{
    return !((const struct barrier_site *)call->detail)->is_for_cluster && !first_of(call, BARRIER_THREADS);
}

static void report_divergence(const struct ir_call *call, const struct arrival *first)
{
    const struct watched_block *block = block_of(call);
    const struct place *here = ((const struct barrier_site *)call->detail)->place, *there = first->site->place;
    uint64_t count = __builtin_popcount(call->active);
    if (finding_repeats(FINDING_BARRIER_DIVERGENCE, here, there, count))
        return;
    struct text sentence = {0};
    text_format(&sentence, "this thread waits at one barrier while others of its block wait at another");
    struct finding finding = {
        FINDING_BARRIER_DIVERGENCE,
        .advice = "every thread that has not exited must reach the same __syncthreads; move it out of the branch, or "
                  "give the loop the same count in all threads",
        .site = site_of_call(call, here),
        .related = {site_of_thread(block->launch, block->number, first->thread, there)},
        .other = there,
        .count = count,
    };
    finding.related[0].label = "the other barrier";
    launch_report(block->launch, &finding, &sentence);
}

/* False if it has come to another instruction than the first of this generation did. */
static bool joins(const struct ir_call *call, struct arrival *first, uint32_t generation)
{
    if (!first->site || first->generation != generation)
        *first = (struct arrival){call->detail, thread_of(call, __builtin_ctz(call->active)), generation};
    return first->site == call->detail;
}

void probe_arrival(const struct ir_call *call)
{
    const struct barrier_site *site = call->detail;
    struct watched_block *block = block_of(call);
    struct watched_barrier *barrier = barrier_of(call);
    struct arrival *of_warp = &block->warps[call->warp_number].first_arrival;
    if (!is_for_block(call))
        barrier->gathered = ordering_release(block, call->warp_number, call->active, barrier->gathered);
    else if (site->is_alike_for_all && !joins(call, &barrier->first_arrival, barrier->generation))
        report_divergence(call, &barrier->first_arrival);
    else if (site->is_alike_for_warp && !joins(call, of_warp, barrier->generation))
        report_divergence(call, of_warp);
    if (site->is_for_cluster)
        block->warps[call->warp_number].cluster_generation = barrier->generation;
    else
        FOR_ALL_LANES (lane)
            call->results[0]->b32[lane] = barrier->generation;
}

/* The first to leave ends the generation, before it can arrive for the next. */
void probe_departure(const struct ir_call *call)
{
    const struct barrier_site *site = call->detail;
    struct watched_block *block = block_of(call);
    struct watched_barrier *barrier = barrier_of(call);
    if (barrier->generation == (site->is_for_cluster ? block->warps[call->warp_number].cluster_generation
                                                     : first_of(call, BARRIER_GENERATION))) {
        *barrier = (struct watched_barrier){barrier->generation + 1, barrier->gathered, .completed = barrier->gathered};
        if (is_for_block(call))
            ordering_meet_block(block);
    }
    if (!is_for_block(call))
        ordering_acquire(block, call->warp_number, call->active, barrier->completed);
}

void probe_omitted_lanes(const struct ir_call *call)
{
    uint64_t count = __builtin_popcount(call->active);
    if (finding_repeats(FINDING_BAD_WARP_MASK, call->detail, NULL, count))
        return;
    unsigned lane = __builtin_ctz(call->active);
    struct text sentence = {0};
    text_format(&sentence, "lane %u calls a collective with the mask 0x%08" PRIx32 ", which leaves it out", lane,
                call->operands[0]->b32[lane]);
    struct finding finding = {
        FINDING_BAD_WARP_MASK,
        .advice = "the mask must name every lane that makes the call; take it from __ballot_sync before the branch",
        .site = site_of_call(call, call->detail),
        .count = count,
    };
    launch_report(block_of(call)->launch, &finding, &sentence);
}
