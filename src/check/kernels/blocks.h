/* The state of a running launch, and of its blocks and warps. One worker runs all the blocks of a cluster. */
#pragma once
#include <pthread.h>

#include "base/cpu.h"
#include "check/kernels/history.h"
#include "check/kernels/pages.h"
#include "check/kernels/target.h"

enum { MOST_RANKS = 16, BARRIER_COUNT = 32 };
enum { CACHED_OBJECTS = 64, POLLED_ADDRESSES = 16, RECENT_ACQUISITIONS = 4 };

/* A fence or a flag may reach only its own block, or beyond. */
enum reach { REACH_BLOCK, REACH_BEYOND, REACH_COUNT };

struct watched_launch {
    const struct checked_kernel *kernel;
    uint64_t work, grid_workspace;
    uint32_t grid[3], block[3], cluster[3];
    uint32_t warp_count, rank_count;
    enum cpu_level cpu;
    uint32_t dynamic_shared_size, shared_size;
    uint32_t time_mask; /* Of a stamp. All of it is the time of what is in flight, and time stops just before. */
    ticket first_ticket;
    atomic_bool has_heard; /* From other work through memory, so stream order does not tell all. */
    atomic_bool has_bad_address;
    struct shadow_user user;
    _Atomic uint32_t running_clusters;
    _Atomic uint64_t started_blocks;
    pthread_mutex_t lock; /* Of these lists. */
    struct watched_block *all, *spare;
};

/* Halves of the patterns that order threads through relaxed accesses, by reach. */
struct fencing {
    ticket fenced[REACH_COUNT];   /* What a write now releases. */
    ticket observed[REACH_COUNT]; /* What a fence now acquires. */
};

struct flights {
    struct flight *items;
    uint32_t count, capacity;
};

/* The first thread to come to a barrier. `site` is NULL until one has. */
struct arrival {
    const struct barrier_site *site;
    uint32_t thread, generation;
};

struct watched_warp {
    uint32_t floor;         /* All that the warp did before this time is known to all its lanes. */
    uint32_t reading_floor; /* Likewise, for what it read. */
    uint32_t fenced_lanes;
    struct fencing fencing;
    struct publication {
        uint64_t address;
        ticket own, shared;
    } published[REACH_COUNT]; /* The last releases, which a loop need not repeat. */
    uint32_t signalled;       /* The last mbarrier's address, plus the parity. */
    struct acquisition {
        ticket released;
        uint32_t lanes;
    } acquired[RECENT_ACQUISITIONS];
    uint32_t next_acquired;
    uint32_t cluster_generation;
    struct arrival first_arrival;
    uint32_t commits[QUEUE_COUNT];
    struct unset_read {
        struct target target;
        uint64_t address;
    } last_unset;
    uint32_t local_words; /* How many of each lane are in use. */
    /* The rest is not cleared when a block starts. */
    uint32_t local_capacity;
    struct words local; /* By word and then lane, with no records. */
    struct flights flights;
    ticket known[WARP_SIZE]; /* Valid if the block lists the warp as knowing. */
};

struct watched_barrier {
    uint32_t generation;
    ticket gathered, completed;
    struct arrival first_arrival;
};

struct watched_block {
    uint64_t number;
    uint32_t rank;
    uint32_t stamp; /* At time 0. */
    uint32_t time;  /* It goes on whenever some of the block's threads release what they did. */
    uint32_t floor; /* All that the block did before this time is known to all its threads, and so is this: */
    ticket known;
    ticket first_ticket;
    uint32_t knowing_warps, fencing_warps;
    struct fencing fencing; /* Of the warps, up to the last barrier. */
    uint64_t polled[POLLED_ADDRESSES];
    bool has_polled, has_flown;
    bool has_progressed; /* It has changed memory since its cluster last stalled. */
    uint64_t sweep;
    uint32_t grid_arrivals;
    struct watched_block *leader; /* The first of its cluster, which has the next two. */
    struct watched_block *peers[MOST_RANKS];
    struct watched_barrier cluster_barrier;
    struct watched_barrier barriers[BARRIER_COUNT];
    /* The rest is not cleared when a block starts. */
    struct watched_launch *launch;
    struct watched_block *next, *next_spare;
    struct words shared;
    struct line *lines;
    struct flights incoming; /* Copies into its shared memory that signal an mbarrier. */
    struct cached_object {
        struct memory_object *object;
        uint64_t origin; /* One that may be used for it. */
    } objects[CACHED_OBJECTS];
    struct history_hints hints;
    struct watched_warp warps[];
};

static inline struct watched_block *block_of(const struct ir_call *call)
{
    return *(struct watched_block **)call->block_state;
}

/* The block whose shared memory has this address, or NULL. */
static inline struct watched_block *block_owning(const struct watched_block *block, uint32_t address)
{
    uint32_t rank = address >> IR_SHARED_RANK_SHIFT;
    return rank < MOST_RANKS ? block->leader->peers[rank] : NULL;
}

static inline uint32_t shared_offset(uint64_t address)
{
    return address % (1U << IR_SHARED_RANK_SHIFT);
}

static inline uint32_t thread_of(const struct ir_call *call, unsigned lane)
{
    return call->warp_number * WARP_SIZE + lane;
}

/* Ends the present time, and gives the next. */
static inline uint32_t block_tick(struct watched_block *block)
{
    return block->time += block->time + 1 < block->launch->time_mask;
}

/* Forgets the records in shared memory that a barrier of the block has put behind all its threads. */
void block_settle_lines(struct watched_block *block);

struct site site_of_thread(const struct watched_launch *launch, uint64_t block, uint32_t thread,
                           const struct place *place);
/* The first lane's. */
struct site site_of_call(const struct ir_call *call, const struct place *place);
/* Adds where the kernel was launched, and takes the sentence, which it releases. */
void launch_report(const struct watched_launch *launch, struct finding *finding, struct text *sentence);
