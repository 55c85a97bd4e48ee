/* A kernel's clocks follow the host's, so that one which waits for a time waits as long as on a GPU. */
#include <pthread.h>
#include <time.h>

#include "base/clock.h"
#include "engine/builtins/builtin.h"

enum { NANOSECONDS_PER_MILLISECOND = 1000000, SHORTEST_SLEEP = 20000, LONGEST_SLEEP = NANOSECONDS_PER_MILLISECOND };

static void give_to_all(const struct ir_call *call, uint64_t value)
{
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        call->results[0]->b64[lane] = value;
}

void builtin_clock(const struct ir_call *call)
{
    unsigned __int128 nanoseconds = clock_nanoseconds(CLOCK_MONOTONIC);
    give_to_all(call, nanoseconds * call_launch(call)->clock_kilohertz / NANOSECONDS_PER_MILLISECOND);
}

static uint64_t epoch_offset;

static void find_epoch_offset(void)
{
    epoch_offset = clock_nanoseconds(CLOCK_REALTIME) - clock_nanoseconds(CLOCK_MONOTONIC);
}

/* Counts from 1970, as a GPU's does, but never steps back with the host's date. */
void builtin_global_time(const struct ir_call *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_epoch_offset);
    give_to_all(call, epoch_offset + clock_nanoseconds(CLOCK_MONOTONIC));
}

/* A GPU's warps sleep side by side, and ours run in turn. So only the grid's first warp really sleeps: the kernel then
 * lasts about as long as it should. The ISA allows any time from zero to twice what is asked. */
void builtin_sleep(const struct ir_call *call)
{
    unsigned lane = __builtin_ctz(call->active);
    uint32_t nanoseconds = call->operands[0]->b32[lane];
    if (nanoseconds >= SHORTEST_SLEEP && !call_special(call, lane, IR_WARP) && !call_special(call, lane, IR_BLOCK_X) &&
        !call_special(call, lane, IR_BLOCK_Y) && !call_special(call, lane, IR_BLOCK_Z))
        nanosleep(&(struct timespec){.tv_nsec = MINIMUM(nanoseconds, LONGEST_SLEEP)}, NULL);
    call_yield_soon(call);
}
