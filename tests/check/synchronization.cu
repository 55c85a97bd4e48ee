// Barriers that differ, masks that are wrong, and waits that never end.
// engines: interpreter jit
#include <cooperative_groups.h>
#include <unistd.h>

#include "scenarios.h"

__device__ int sink[128], flag, locks[2];

__global__ void halve(bool is_inside)
{
    for (unsigned active = 64; active; active /= 2) {
        if (is_inside && threadIdx.x >= active)
            break;
        sink[threadIdx.x] += active;
        __syncthreads(); // <- loop_left_early
    }
    sink[threadIdx.x] *= 3;
    __syncthreads(); // <- loop_left_early
}

SCENARIO(loop_left_early, "barrier-divergence")
{
    halve<<<1, 64>>>(!fixed);
    cudaDeviceSynchronize();
}

__global__ void odd_and_even(unsigned mask)
{
    cooperative_groups::thread_block block = cooperative_groups::this_thread_block();
    if (threadIdx.x & mask) {
        sink[threadIdx.x] = 1;
        block.sync(); // <- group_sync_in_branches
    } else {
        block.sync(); // <- group_sync_in_branches
        sink[threadIdx.x] = 2;
    }
}

SCENARIO(group_sync_in_branches, "barrier-divergence")
{
    odd_and_even<<<1, 64>>>(!fixed);
    cudaDeviceSynchronize();
}

__global__ void hand_over(unsigned producers)
{
    if (threadIdx.x < producers) {
        sink[threadIdx.x] = 1;
        asm volatile("bar.sync 0;" ::: "memory"); // <- assembly_splits_a_warp
    } else {
        asm volatile("bar.sync 0;" ::: "memory"); // <- assembly_splits_a_warp
        sink[threadIdx.x] = sink[0];
    }
}

SCENARIO(assembly_splits_a_warp, "barrier-divergence")
{
    hand_over<<<1, 64>>>(fixed ? 32 : 16);
    cudaDeviceSynchronize();
}

__global__ void vote(unsigned mask)
{
    sink[threadIdx.x] = __ballot_sync(mask, threadIdx.x % 3); // <- vote_without_caller
}

SCENARIO(vote_without_caller, "bad-warp-mask")
{
    vote<<<1, 32>>>(fixed ? ~0U : 0x7fffffff);
    cudaDeviceSynchronize();
}

__global__ void sum_block(bool checks_source)
{
    unsigned count = min(32, blockDim.x - threadIdx.x / 32 * 32), lane = threadIdx.x % 32;
    int sum = 1;
    for (unsigned step = 16; step; step /= 2) {
        int other = __shfl_down_sync(~0U >> (32 - count), sum, step); // <- last_warp_is_short
        sum += !checks_source || lane + step < count ? other : 0;
    }
    if (!lane)
        atomicAdd(&flag, sum);
}

SCENARIO(last_warp_is_short, "bad-warp-mask")
{
    sum_block<<<1, 50>>>(fixed);
    cudaDeviceSynchronize();
}

__global__ void meet(int expected)
{
    if (threadIdx.x < 64)
        asm volatile("bar.sync 1, %0;" ::"r"(expected)); // <- barrier_counts_too_many
    __syncthreads();
}

SCENARIO(barrier_counts_too_many, "deadlock")
{
    meet<<<1, 96>>>(fixed ? 64 : 96);
    cudaDeviceSynchronize();
}

__global__ void take_both(bool is_in_order)
{
    int first = is_in_order ? 0 : blockIdx.x;
    while (atomicExch(&locks[first], 1))
        continue;
    atomicAdd(&flag, 1);
    while (!is_in_order && atomicAdd(&flag, 0) < 2)
        continue;
    while (atomicExch(&locks[!first], 1)) // <- locks_in_two_orders
        __nanosleep(100);
    atomicExch(&locks[0], 0);
    atomicExch(&locks[1], 0);
}

SCENARIO(locks_in_two_orders, "deadlock")
{
    take_both<<<2, 1>>>(fixed);
    cudaDeviceSynchronize();
}

__global__ void await_flag()
{
    while (!*(volatile int *)&flag) // <- raised_behind_the_waiter
        continue;
}

__global__ void raise_flag()
{
    atomicExch(&flag, 1);
}

SCENARIO(raised_behind_the_waiter, "deadlock")
{
    Stream first, second;
    await_flag<<<1, 32, 0, first>>>();
    raise_flag<<<1, 1, 0, fixed ? second : first>>>();
    cudaDeviceSynchronize();
}

SCENARIO(host_takes_its_time, "")
{
    Stream first, second;
    int one = 1;
    await_flag<<<1, 32, 0, first>>>();
    sleep(3);
    cudaMemcpyToSymbolAsync(flag, &one, sizeof one, 0, cudaMemcpyHostToDevice, second);
    expect(!cudaDeviceSynchronize());
}

__global__ void block_awaits_flag()
{
    __shared__ int is_raised;
    do {
        __syncthreads(); // <- polled_for_the_block
        if (!threadIdx.x)
            is_raised = *(volatile int *)&flag;
        __syncthreads(); // <- polled_for_the_block
    } while (!is_raised); // <- polled_for_the_block
}

SCENARIO(polled_for_the_block, "deadlock")
{
    if (fixed)
        raise_flag<<<1, 1>>>();
    block_awaits_flag<<<2, 64>>>();
    cudaDeviceSynchronize();
}
