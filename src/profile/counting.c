#include "profile/counting.h"

#include "base/cpu.h"

enum { LARGEST_RANGE = 16 * LINE_BYTES };

ALWAYS_INLINE void tally(uint64_t counts[TALLY_SIZE], uint32_t passes, uint32_t excess, uint32_t bytes)
{
    counts[TALLY_REQUESTS]++;
    counts[TALLY_PASSES] += passes;
    counts[TALLY_EXCESS] += excess;
    counts[TALLY_BYTES] += bytes;
}

ALWAYS_INLINE struct counts *counts_of(const struct ir_call *call)
{
    return ((struct block_counts *)call->block_state)->counts;
}

ALWAYS_INLINE struct block_progress *progress_of(const struct ir_call *call)
{
    return &((struct block_counts *)call->block_state)->progress;
}

ALWAYS_INLINE struct access_counts *counts_of_access(const struct ir_call *call)
{
    return &counts_of(call)->accesses[((const struct probed_access *)call->detail)->site->access];
}

/* A pass carries 128 bytes to the lanes, even if they all ask for the same. */
ALWAYS_INLINE void feed(const struct ir_call *call, enum request_kind kind, const struct footprint *footprint,
                        uint32_t carried)
{
    const struct probed_access *access = call->detail;
    uint32_t passes = MAXIMUM(footprint->depth, carried / LINE_BYTES);
    feed_request(counts_of(call)->feed, progress_of(call),
                 &(struct request){kind, access->number, call->warp_number, footprint->bytes, passes,
                                   footprint->line_count, footprint->lines, footprint->sectors});
}

ALWAYS_INLINE uint32_t size_at(const struct probed_access *access, uint64_t address)
{
    return access->site->merged_size[address % WIDEST_MERGE / WORD_BYTES] ?: access->size;
}

/* All ones if the lane is active. */
ALWAYS_INLINE int32_t lane_mask(uint32_t active, uint32_t lane)
{
    return (int32_t)(active << (WARP_SIZE - 1 - lane)) >> (WARP_SIZE - 1);
}

ALWAYS_INLINE void align_addresses(const struct probed_access *access, const uint64_t *restrict bases, uint32_t size,
                                   uint64_t *restrict addresses)
{
    uint64_t offset = access->offset;
    FOR_ALL_LANES (lane)
        addresses[lane] = (bases[lane] + offset) & -(uint64_t)size;
}

/* Returns the size. */
ALWAYS_INLINE uint32_t align_narrow_addresses(const struct probed_access *access, const uint32_t *restrict bases,
                                              uint32_t active, uint32_t *restrict addresses)
{
    uint32_t offset = access->offset, size = size_at(access, bases[__builtin_ctz(active)] + offset);
    FOR_ALL_LANES (lane)
        addresses[lane] = (bases[lane] + offset) & -size;
    return size;
}

ALWAYS_INLINE bool are_adjacent(const uint64_t addresses[WARP_SIZE], uint32_t size)
{
    uint64_t strays = 0, shift = __builtin_ctz(size);
    for (uint64_t lane = 0; lane < WARP_SIZE; lane++)
        strays |= (addresses[lane] - addresses[0]) ^ lane << shift;
    return !strays;
}

ALWAYS_INLINE bool are_all_at(const uint64_t addresses[WARP_SIZE], uint32_t active, uint64_t address)
{
    uint64_t strays = 0;
    FOR_ALL_LANES (lane)
        strays |= (addresses[lane] ^ address) & (int64_t)lane_mask(active, lane);
    return !strays;
}

ALWAYS_INLINE const struct footprint *find_footprint(const struct probed_access *access, const uint64_t *restrict bases,
                                                     uint32_t active, struct access_counts *restrict counts)
{
    uint64_t first = bases[__builtin_ctz(active)] + access->offset, line = first / LINE_BYTES;
    uint64_t origin = line * LINE_BYTES - access->offset;
    uint64_t changes = active ^ counts->global.active;
    FOR_ALL_LANES (lane) {
        uint64_t distance = (bases[lane] - origin) & (int64_t)lane_mask(active, lane);
        changes |= distance ^ counts->global.distances[lane];
        counts->global.distances[lane] = distance;
    }
    struct footprint *footprint = &counts->global.footprint;
    if (changes) {
        uint64_t addresses[WARP_SIZE];
        uint32_t size = size_at(access, first);
        align_addresses(access, bases, size, addresses);
        if (active == ALL_LANES && are_adjacent(addresses, size))
            footprint_of_range(addresses[0], WARP_SIZE * size, footprint);
        else if (are_all_at(addresses, active, addresses[__builtin_ctz(active)]))
            footprint_of_range(addresses[__builtin_ctz(active)], size, footprint);
        else
            footprint_of_lanes(addresses, active, size, footprint);
    } else {
        for (uint32_t index = 0; index < footprint->line_count; index++)
            footprint->lines[index] += line - counts->global.line;
    }
    counts->global.active = active;
    counts->global.line = line;
    return footprint;
}

/* Returns its sectors. */
static uint32_t count_global_atomic(const struct ir_call *call, const uint64_t *bases, uint32_t active,
                                    const struct footprint *footprint)
{
    const struct probed_access *access = call->detail;
    uint64_t addresses[WARP_SIZE];
    align_addresses(access, bases, access->size, addresses);
    if (access->aggregates && footprint->bytes == access->size)
        active &= -active;
    feed_atomic(counts_of(call)->feed, access->number, addresses, active, access->adds_floats);
    bool are_distinct = footprint->bytes == __builtin_popcount(active) * access->size;
    return are_distinct ? footprint->sector_count : sectors_of_atomic(addresses, active);
}

ALWAYS_INLINE void count_global(const struct ir_call *call, const uint64_t *bases, uint32_t active)
{
    const struct probed_access *access = call->detail;
    struct access_counts *counts = counts_of_access(call);
    uint32_t sectors = 0, bytes = 0;
    for (uint32_t first = 0; first < WARP_SIZE; first += access->group) {
        uint32_t lanes = active & ALL_LANES >> (WARP_SIZE - access->group) << first;
        if (!lanes)
            continue;
        const struct footprint *footprint = find_footprint(access, bases, lanes, counts);
        feed(call, access->request, footprint, __builtin_popcount(lanes) * access->size);
        sectors += access->request == REQUEST_ATOMIC ? count_global_atomic(call, bases, lanes, footprint)
                                                     : footprint->sector_count;
        bytes += footprint->bytes;
    }
    tally(counts->tallies[TO_GLOBAL], sectors, sectors - divide_rounding_up(bytes, SECTOR_BYTES), bytes);
}

static void work_out_banks(const struct probed_access *access, const uint32_t *bases, uint32_t active,
                           struct access_counts *counts)
{
    static const enum bank_use uses[] = {[READS] = BANKS_LOAD, [WRITES] = BANKS_STORE, [UPDATES] = BANKS_ATOMIC};
    uint32_t addresses[WARP_SIZE], size = align_narrow_addresses(access, bases, active, addresses);
    counts->shared.active = active;
    counts->shared.wavefronts =
        wavefronts_of(addresses, active, size, access->increments ? BANKS_STORE : uses[access->site->direction]);
}

ALWAYS_INLINE void count_shared(const struct ir_call *call, const uint32_t *restrict bases, uint32_t active)
{
    const struct probed_access *access = call->detail;
    struct access_counts *restrict counts = counts_of_access(call);
    uint32_t origin = bases[__builtin_ctz(active)] & -access->period, changes = active ^ counts->shared.active;
    FOR_ALL_LANES (lane) {
        uint32_t distance = (bases[lane] - origin) & lane_mask(active, lane);
        changes |= distance ^ counts->shared.distances[lane];
        counts->shared.distances[lane] = distance;
    }
    if (UNLIKELY(changes))
        work_out_banks(access, bases, active, counts);
    if (LIKELY(!access->loops)) {
        tally(counts->tallies[TO_SHARED], counts->shared.wavefronts.count, counts->shared.wavefronts.conflicts, 0);
        return;
    }
    /* In each round one lane of each bank gets through. */
    for (uint32_t round = 0; round < counts->shared.wavefronts.count; round++) {
        tally(counts->tallies[TO_SHARED_FIRST], 1, 0, 0);
        tally(counts->tallies[TO_SHARED], 2, 0, 0);
    }
}

/* Each word is a request of its own. */
static void count_local(const struct ir_call *call, const uint32_t *bases, uint32_t active)
{
    const struct probed_access *access = call->detail;
    uint32_t addresses[WARP_SIZE], size = align_narrow_addresses(access, bases, active, addresses);
    for (uint32_t word = 0; word < divide_rounding_up(size, WORD_BYTES); word++) {
        struct footprint footprint;
        footprint_of_local(addresses, active, word, &footprint);
        feed(call, access->site->direction == READS ? REQUEST_LOCAL_LOAD : REQUEST_LOCAL_STORE, &footprint, 0);
        tally(counts_of_access(call)->tallies[TO_LOCAL], footprint.sector_count,
              footprint.sector_count - divide_rounding_up(footprint.bytes, SECTOR_BYTES), footprint.bytes);
    }
}

/* The constant cache serves one address at a time. */
static void count_constant(const struct ir_call *call, const union lanes *bases, bool are_wide, uint32_t active)
{
    uint32_t passes = 0;
    for (; active; passes++) {
        uint32_t leader = __builtin_ctz(active);
        FOR_EACH_BIT (lane, active)
            if (are_wide ? bases->b64[lane] == bases->b64[leader] : bases->b32[lane] == bases->b32[leader])
                active &= ~(1U << lane);
    }
    tally(counts_of_access(call)->tallies[TO_CONSTANT], passes, passes - 1, 0);
}

ALWAYS_INLINE void count_generic(const struct ir_call *call, const union lanes *bases)
{
    const struct probed_access *access = call->detail;
    uint32_t lanes[IR_SPACE_COUNT] = {0}, narrow[WARP_SIZE];
    FOR_ALL_LANES (lane) {
        lanes[ir_window_of(bases->b64[lane] + access->offset)] |= call->active & 1U << lane;
        narrow[lane] = bases->b64[lane];
    }
    if (lanes[IR_GLOBAL])
        count_global(call, bases->b64, lanes[IR_GLOBAL]);
    if (lanes[IR_CLUSTER_SHARED])
        count_shared(call, narrow, lanes[IR_CLUSTER_SHARED]);
    if (lanes[IR_LOCAL])
        count_local(call, narrow, lanes[IR_LOCAL]);
    if (lanes[IR_PARAMETERS])
        count_constant(call, bases, true, lanes[IR_PARAMETERS]);
}

CPU_VERSIONS(count_access, (const struct ir_call *call), (call))
{
    const union lanes *bases = call->operands[0];
    enum ir_space space = ((const struct probed_access *)call->detail)->space;
    switch (space) {
    case IR_SHARED:
    case IR_CLUSTER_SHARED: count_shared(call, bases->b32, call->active); break;
    case IR_GLOBAL: count_global(call, bases->b64, call->active); break;
    case IR_LOCAL: count_local(call, bases->b32, call->active); break;
    case IR_GENERIC: count_generic(call, bases); break;
    default: count_constant(call, bases, space == IR_CONSTANT_SPACE, call->active);
    }
}

ir_probe *counting_access_probe(void)
{
    return count_access_versions[cpu_level()];
}

/* It passes the L1 by, so only the estimates see it. A size beyond shared memory is about to fault. */
void counting_bulk_probe(const struct ir_call *call)
{
    const struct probed_access *access = call->detail;
    FOR_EACH_BIT (lane, call->active) {
        uint32_t size = MINIMUM(call->operands[1]->b32[lane], 1U << IR_SHARED_RANK_SHIFT);
        for (uint32_t done = 0; done < size; done += LARGEST_RANGE) {
            struct footprint footprint;
            footprint_of_range(call->operands[0]->b64[lane] + done, MINIMUM(size - done, LARGEST_RANGE), &footprint);
            feed(call, access->request, &footprint, 0);
        }
    }
}

CPU_VERSIONS(count_stretch, (const struct ir_call *call), (call))
{
    const struct probed_stretch *stretch = call->detail;
    struct stretch_counts *counts = &counts_of(call)->stretches[stretch->number];
    uint32_t guarded = call->operand_count ? call->active & call->operands[0]->predicate : call->active;
    counts->executions++;
    counts->lanes += __builtin_popcount(call->active);
    counts->guarded_lanes += __builtin_popcount(guarded);
    counts->partings += guarded && guarded != call->active;
    progress_of(call)->instructions[call->warp_number] += stretch->weight;
}

ir_probe *counting_stretch_probe(void)
{
    return count_stretch_versions[cpu_level()];
}
