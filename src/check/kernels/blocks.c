#include "check/kernels/blocks.h"

#include <stdlib.h>
#include <string.h>

#include "check/kernels/accesses.h"
#include "check/kernels/deadlock.h"
#include "check/kernels/faults.h"
#include "check/kernels/ordering.h"
#include "check/kernels/probes.h"
#include "check/order.h"

enum { FEWEST_TIME_BITS = 6 };

static void split_index(uint64_t number, const uint32_t shape[3], uint32_t index[3])
{
    for (unsigned axis = 0; axis < 3; number /= shape[axis++])
        index[axis] = number % shape[axis];
}

struct site site_of_thread(const struct watched_launch *launch, uint64_t block, uint32_t thread,
                           const struct place *place)
{
    struct site site = {.place = place, .has_thread = true};
    split_index(block, launch->grid, site.block);
    split_index(thread, launch->block, site.thread);
    return site;
}

struct site site_of_call(const struct ir_call *call, const struct place *place)
{
    const struct watched_block *block = block_of(call);
    return site_of_thread(block->launch, block->number, thread_of(call, __builtin_ctz(call->active)), place);
}

void launch_report(const struct watched_launch *launch, struct finding *finding, struct text *sentence)
{
    finding->sentence = text_string(sentence);
    finding_relate(finding, order_site(launch->work, "launched here"));
    if (launch->kernel->is_chosen)
        finding_report(finding);
    text_release(sentence);
}

static void *launch_starts(struct observer *observer, const struct launch_event *event)
{
    struct watched_launch *launch = malloc(sizeof *launch);
    if (!launch)
        return NULL;
    _Static_assert(offsetof(struct checked_kernel, observer) == 0, "an observer is its kernel");
    const struct checked_kernel *kernel = (struct checked_kernel *)observer;
    *launch = (struct watched_launch){
        .kernel = kernel,
        .work = event->work,
        .grid_workspace = event->grid_workspace,
        .rank_count = 1,
        .cpu = cpu_level(),
        .dynamic_shared_size = event->dynamic_shared_size,
        .shared_size = kernel->shared_size + event->dynamic_shared_size,
        .first_ticket = history_now(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    uint64_t blocks = 1, threads = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        blocks *= launch->grid[axis] = event->grid[axis];
        threads *= launch->block[axis] = event->block[axis];
        launch->rank_count *= launch->cluster[axis] = MAXIMUM(event->cluster[axis], 1);
    }
    launch->warp_count = divide_rounding_up(threads, WARP_SIZE);
    launch->time_mask = UINT32_MAX >> MINIMUM(64 - __builtin_clzll(blocks), 32 - FEWEST_TIME_BITS);
    shadow_user_begins(&launch->user);
    return launch;
}

static size_t shared_words(const struct watched_launch *launch)
{
    return divide_rounding_up(launch->shared_size, WORD_BYTES);
}

static size_t lines_size(const struct watched_launch *launch)
{
    return divide_rounding_up(launch->shared_size, LINE_BYTES) * sizeof(struct line);
}

void block_settle_lines(struct watched_block *block)
{
    if (block->launch->rank_count == 1 && !block->has_flown)
        memset(block->lines, 0, lines_size(block->launch));
}

/* The shadow of shared memory follows the warps. */
static struct watched_block *create_block(struct watched_launch *launch)
{
    size_t head = sizeof(struct watched_block) + launch->warp_count * sizeof(struct watched_warp);
    size_t words = shared_words(launch);
    struct watched_block *block =
        malloc(head + lines_size(launch) + words * (sizeof(uint64_t[RECORDS_PER_WORD]) + 2 * sizeof(uint32_t)));
    if (!block)
        return NULL;
    memset(block, 0, head);
    block->launch = launch;
    block->lines = (struct line *)((char *)block + head);
    uint64_t *next = (uint64_t *)((char *)block->lines + lines_size(launch));
    for (unsigned index = 0; index < RECORDS_PER_WORD; index++, next += words)
        block->shared.records[index] = next;
    block->shared.states = (uint16_t *)next;
    block->shared.causes = (uint32_t *)next + words;
    block->next = launch->all;
    return launch->all = block;
}

static struct watched_block *take_block(struct watched_launch *launch)
{
    pthread_mutex_lock(&launch->lock);
    struct watched_block *block = launch->spare;
    if (block)
        launch->spare = block->next_spare;
    else
        block = create_block(launch);
    pthread_mutex_unlock(&launch->lock);
    return block;
}

/* The blocks of a cluster start one after another, in the order of their ranks. */
static void join_cluster(struct watched_block *block)
{
    static _Thread_local struct watched_block *leader;
    struct watched_launch *launch = block->launch;
    uint32_t index[3], rank = 0;
    split_index(launch->rank_count > 1 ? block->number : 0, launch->grid, index);
    for (unsigned axis = 3; axis--;)
        rank = rank * launch->cluster[axis] + index[axis] % launch->cluster[axis];
    if (!rank || !leader) {
        leader = block;
        launch->running_clusters++;
        deadlock_count_clusters(1);
    }
    block->leader = leader;
    block->rank = rank;
    leader->peers[rank] = block;
}

static bool block_starts(void *launch_state, void *block_state, uint64_t number)
{
    struct watched_launch *launch = launch_state;
    struct watched_block *block = *(struct watched_block **)block_state = take_block(launch);
    if (!block)
        return false;
    memset(block, 0, offsetof(struct watched_block, launch));
    launch->started_blocks++;
    block->number = number;
    block->stamp = (uint32_t)number * (launch->time_mask + 1);
    block->first_ticket = history_now();
    block->incoming.count = 0;
    for (struct watched_warp *warp = block->warps; warp < block->warps + launch->warp_count; warp++) {
        memset(warp, 0, offsetof(struct watched_warp, local_capacity));
        warp->flights.count = 0;
    }
    memset(block->lines, 0,
           lines_size(launch) + shared_words(launch) * (sizeof(uint64_t[RECORDS_PER_WORD]) + sizeof(uint16_t)));
    join_cluster(block);
    return true;
}

static void block_ends(void *block_state)
{
    struct watched_block *block = *(struct watched_block **)block_state;
    struct watched_launch *launch = block->launch;
    if (block == block->leader) {
        launch->running_clusters--;
        deadlock_count_clusters(-1);
    }
    pthread_mutex_lock(&launch->lock);
    block->next_spare = launch->spare;
    launch->spare = block;
    pthread_mutex_unlock(&launch->lock);
}

static void launch_ends(void *launch_state, UNUSED bool is_whole)
{
    struct watched_launch *launch = launch_state;
    for (struct watched_block *block = launch->all, *next; block; block = next) {
        for (struct watched_warp *warp = block->warps; warp < block->warps + launch->warp_count; warp++) {
            free(warp->local.states);
            free(warp->local.causes);
            free(warp->flights.items);
        }
        next = block->next;
        free(block->incoming.items);
        free(block);
    }
    deadlock_count_clusters(-(int)launch->running_clusters);
    shadow_user_ends(&launch->user);
    free(launch);
}

void kernel_observe(struct checked_kernel *kernel)
{
    kernel->observer = (struct observer){
        .block_state_size = sizeof(struct watched_block *),
        .launch_starts = launch_starts,
        .block_starts = block_starts,
        .block_ends = block_ends,
        .launch_ends = launch_ends,
        .launch_faults = faults_explain,
        .cluster_stalls = kernel->is_chosen ? deadlock_judge : NULL,
        .builtin_touches = accesses_of_builtin,
        .mbarrier_is_signalled = kernel->is_chosen ? ordering_signal : NULL,
    };
}
