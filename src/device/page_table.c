/* The table is a sorted array of runs, in which neighbours that are mapped alike are one run.
 * Readers take no lock: they read again if the sequence number says that a writer was at work. */
#include "device/page_table.h"

#include <sched.h>
#include <stdatomic.h>

enum { CAPACITY = 1 << 20 }; /* Only the runs in use take memory. */

struct run {
    uint64_t start, end;
    uint64_t offset; /* From the device's address to the host's. */
    struct access access;
};

static struct {
    _Atomic uint64_t start, end, offset;
    _Atomic uint32_t read, write;
} runs[CAPACITY];
static _Atomic size_t run_count;
static _Atomic uint64_t sequence; /* Odd during a change. */
static _Alignas(64) _Atomic uint64_t epoch;

#define LOAD(variable) atomic_load_explicit(&(variable), memory_order_acquire)
#define STORE(variable, value) atomic_store_explicit(&(variable), value, memory_order_release)

static struct run load_run(size_t i)
{
    return (struct run){
        LOAD(runs[i].start), LOAD(runs[i].end), LOAD(runs[i].offset), {LOAD(runs[i].read), LOAD(runs[i].write)}};
}

static void store_run(size_t i, struct run run)
{
    STORE(runs[i].start, run.start);
    STORE(runs[i].end, run.end);
    STORE(runs[i].offset, run.offset);
    STORE(runs[i].read, run.access.read);
    STORE(runs[i].write, run.access.write);
}

static size_t first_ending_after(uint64_t address, size_t count)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (LOAD(runs[middle].end) > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* A run without access if the address is unmapped. */
static struct run run_at(uint64_t address)
{
    for (;; sched_yield()) {
        uint64_t before = LOAD(sequence);
        size_t count = LOAD(run_count), index = first_ending_after(address, count);
        struct run run = index < count ? load_run(index) : (struct run){0};
        if (before % 2 == 0 && LOAD(sequence) == before)
            return run.start <= address ? run : (struct run){0};
    }
}

bool extent_find(int device, uint64_t address, bool write, struct extent *extent)
{
    struct run run = run_at(address);
    if (!((write ? run.access.write : run.access.read) >> device & 1))
        return false;
    *extent = (struct extent){run.start, run.end - run.start, (char *)(uintptr_t)(run.start + run.offset)};
    return true;
}

uint64_t extent_epoch(void)
{
    return LOAD(epoch);
}

struct access page_table_access(uint64_t address)
{
    return run_at(address).access;
}

/* What takes the place of the runs that a change touches: the rest of the first, the new one, the rest of the last. */
struct patch {
    struct run runs[3];
    size_t count;
};

static void patch_append(struct patch *patch, struct run run)
{
    if (run.start >= run.end || !run.access.read)
        return;
    struct run *last = patch->count ? &patch->runs[patch->count - 1] : NULL;
    if (last && last->end == run.start && last->offset == run.offset && last->access.read == run.access.read &&
        last->access.write == run.access.write)
        last->end = run.end;
    else
        patch->runs[patch->count++] = run;
}

static void replace_runs(size_t first, size_t end, const struct patch *patch)
{
    size_t count = run_count, new_end = first + patch->count;
    sequence++;
    if (new_end < end)
        for (size_t i = end; i < count; i++)
            store_run(i - end + new_end, load_run(i));
    if (new_end > end)
        for (size_t i = count; i-- > end;)
            store_run(i - end + new_end, load_run(i));
    for (size_t i = 0; i < patch->count; i++)
        store_run(first + i, patch->runs[i]);
    run_count = count - end + new_end;
    sequence++;
}

bool page_table_set(struct extent extent, struct access access)
{
    struct run new = {extent.start, extent.start + extent.size, (uintptr_t)extent.host - extent.start, access};
    size_t count = run_count, first = first_ending_after(new.start - 1, count), end = first;
    bool invalidates = false;
    for (; end < count && LOAD(runs[end].start) <= new.end; end++) {
        struct run old = load_run(end);
        invalidates |= old.start < new.end &&old.end > new.start &&
                       (old.offset != new.offset || old.access.read & ~access.read || old.access.write & ~access.write);
    }

    struct run before = first < end ? load_run(first) : (struct run){0};
    struct run after = first < end ? load_run(end - 1) : (struct run){0};
    before.end = MINIMUM(before.end, new.start);
    after.start = MAXIMUM(after.start, new.end);
    struct patch patch = {0};
    patch_append(&patch, before);
    patch_append(&patch, new);
    patch_append(&patch, after);
    if (count - (end - first) + patch.count > CAPACITY)
        return false;
    replace_runs(first, end, &patch);
    epoch += invalidates;
    return true;
}
