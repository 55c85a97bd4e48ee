#include "stats/stats.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "events/events.h"
#include "ir/probes.h"

enum { MOST_ENGINE_COUNTS = 32 };

static const struct {
    enum ir_operation operation;
    const char *name;
} kinds[] = {{IR_LOAD, "loads"}, {IR_STORE, "stores"}, {IR_ATOMIC, "atomics"}};

static struct {
    pid_t process; /* A child of fork() has nothing of its own to tell. */
    _Atomic uint64_t launches;
    _Atomic uint64_t accesses[IR_SPACE_COUNT][COUNT_OF(kinds)]; /* One for each thread and instruction. */
    struct engine_count {
        _Atomic(const char *) name;
        _Atomic uint64_t amount;
    } engine[MOST_ENGINE_COUNTS];
} counts;

static void count_access(const struct ir_call *call)
{
    const struct ir_probed_access *probed = call->detail;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        if (kinds[kind].operation == probed->operation)
            counts.accesses[probed->access.space][kind] += __builtin_popcount(call->active);
}

static void add_probes(struct ir_program *program)
{
    ir_probe_accesses(program, count_access);
}

static void count_launch(UNUSED const struct launch_event *launch)
{
    counts.launches++;
}

static void count_engine(const char *name, uint64_t amount)
{
    for (struct engine_count *count = counts.engine; count < counts.engine + MOST_ENGINE_COUNTS; count++) {
        const char *owner = NULL;
        if (atomic_compare_exchange_strong(&count->name, &owner, name) || owner == name) {
            count->amount += amount;
            return;
        }
    }
}

__attribute__((destructor)) static void print_counts(void)
{
    if (counts.process != getpid())
        return;
    dprintf(STDERR_FILENO, "cusim: %14" PRIu64 " launches\n", counts.launches);
    for (enum ir_space space = 0; space < IR_SPACE_COUNT; space++)
        for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
            if (counts.accesses[space][kind])
                dprintf(STDERR_FILENO, "cusim: %14" PRIu64 " %s %s\n", counts.accesses[space][kind],
                        ir_space_names[space], kinds[kind].name);
    for (struct engine_count *count = counts.engine; count < counts.engine + MOST_ENGINE_COUNTS && count->name; count++)
        dprintf(STDERR_FILENO, "cusim: %14" PRIu64 " %s\n", count->amount, count->name);
}

void stats_subscribe(void)
{
    static struct subscriber subscriber = {
        .kernel_lowered = add_probes, .launch_started = count_launch, .engine_counted = count_engine};
    counts.process = getpid();
    events_subscribe(&subscriber);
}
