#include "libraries/job.h"

#include <fenv.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/message.h"
#include "libraries/openblas.h"
#include "libraries/services.h"

/* The multiplications that take several times as long as starting a thread. */
static const double cost_of_thread = 4e6;

static bool is_host_memory(const struct operand *operand, size_t size, bool write)
{
    if (cusim_host_can_access(operand->address, size, write))
        return true;
    if (operand->address)
        message("%s takes `%s` in host memory, which %p is not. For a device pointer, set the pointer mode.",
                library_function, operand->name, operand->address);
    return false;
}

bool operand_copy(struct operand *operand, size_t count)
{
    size_t size = count * type_size(operand->type);
    REQUIRE(is_host_memory(operand, size, false), false);
    memcpy(operand->copy, operand->address, size);
    operand->place = IN_COPY;
    return true;
}

bool operand_on_host(struct operand *operand, size_t count)
{
    operand->place = ON_HOST;
    return is_host_memory(operand, count * type_size(operand->type), true);
}

static bool is_first_fault(struct job *job, CUresult fault)
{
    return atomic_compare_exchange_strong(job->fault, &(CUresult){CUDA_SUCCESS}, fault);
}

static _Noreturn void fail(struct job *job, CUresult fault, const char *text)
{
    if (is_first_fault(job, fault))
        message("%s %s.", job->run->function, text);
    arena_abandon(&job->arena);
}

void job_fail(struct job *job, const char *format, ...)
{
    char text[300];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fail(job, CUDA_ERROR_ILLEGAL_ADDRESS, text);
}

static void announce(struct job *job, const struct operand *operand, enum access access, uint64_t offset,
                     uint64_t width, uint64_t height, uint64_t pitch)
{
    if (width == pitch) {
        width *= height;
        height = 1;
    }
    struct rows rows = {(uintptr_t)operand->address + offset, height > 1 ? pitch : width, 0}, none = {0};
    for (enum access way = READS; way <= WRITES; way++)
        if (access & way && width)
            cusim_memory_accessed(&(struct access_event){.work = job->run->work,
                                                         .read = way == READS ? rows : none,
                                                         .written = way == WRITES ? rows : none,
                                                         .width = width,
                                                         .height = height,
                                                         .depth = 1,
                                                         .function = job->run->function,
                                                         .argument = operand->name});
}

/* As for a kernel, the check is by page, and only the tools know where allocations end. */
void *job_peek(struct job *job, const struct operand *operand, int64_t count, enum access access)
{
    uint64_t address = (uintptr_t)operand->address, size;
    if (__builtin_mul_overflow(count, type_size(operand->type), &size) || size > INT64_MAX)
        size = INT64_MAX;
    if (operand->place == ON_HOST && count && !cusim_host_can_access(operand->address, size, access & WRITES))
        job_fail(job, "needs %" PRIu64 " bytes of `%s` at %p, %s", size, operand->name, operand->address,
                 cusim_host_can_access(operand->address, 1, false)
                     ? "and the host's memory ends before that. Check the sizes"
                     : "where the host has no memory. It takes a host pointer there");
    if (operand->place != ON_DEVICE || !count)
        return operand->place == IN_COPY ? (void *)operand->copy : operand->address;
    struct extent extent;
    bool is_mapped = cusim_extent_find(job->run->device, address, access & WRITES, &extent);
    if (!is_mapped || size > extent.size - (address - extent.start)) {
        announce(job, operand, access & WRITES ? WRITES : READS, 0, size, 1, size);
        job_fail(job, "has to %s %" PRIu64 " bytes of `%s` at %p, %s", access & WRITES ? "write" : "read", size,
                 operand->name, operand->address,
                 is_mapped ? "and the device's memory ends before that. Check the sizes"
                           : "where the device has no memory. It takes a device pointer there");
    }
    if (address % type_size(type_real(operand->type)))
        fail(job, CUDA_ERROR_MISALIGNED_ADDRESS,
             arena_format(&job->arena, "got `%s` at %p, which is not aligned for its type", operand->name,
                          operand->address));
    return extent.host + (address - extent.start);
}

void *job_reach(struct job *job, const struct operand *operand, struct shape shape, enum access access)
{
    if (!shape.rows || !shape.columns)
        return NULL;
    int64_t count, last_rows = MINIMUM(shape.rows, shape.columns + shape.below);
    if (__builtin_mul_overflow(shape.columns - 1, shape.leading, &count) ||
        __builtin_add_overflow(count, last_rows, &count))
        count = INT64_MAX;
    void *host = job_peek(job, operand, count, access);
    uint64_t size = type_size(operand->type), pitch = shape.leading * size;
    if (operand->place != ON_DEVICE)
        return host;
    if (shape.below >= shape.rows - 1 && shape.above >= shape.columns - 1) {
        announce(job, operand, access, 0, shape.rows * size, pitch ? shape.columns : 1, pitch);
        return host;
    }
    for (int64_t column = 0; column < shape.columns; column++) {
        int64_t first = MAXIMUM(column - shape.above, 0), end = MINIMUM(column + shape.below + 1, shape.rows);
        if (first < end)
            announce(job, operand, access, column * pitch + first * size, (end - first) * size, 1, 0);
    }
    return host;
}

void *job_array(struct job *job, const struct operand *operand, int64_t count, enum access access)
{
    return job_reach(job, operand, (struct shape){count, 1, count, count, 0}, access);
}

number job_scalar(struct job *job, const struct operand *operand)
{
    return load(operand->type, job_array(job, operand, 1, READS), 0);
}

void job_give(struct job *job, const struct operand *operand, number value)
{
    store(operand->type, job_array(job, operand, 1, WRITES), 0, value);
}

void job_bequeath(struct job *job, struct arena *heir)
{
    arena_release(heir);
    *heir = job->arena;
    job->arena = (struct arena){.escape = heir->escape};
    heir->escape = NULL;
}

struct spread {
    struct job model;
    void (*task)(struct job *job, int64_t index, const void *data);
    const void *data;
    int64_t count;
    _Atomic int64_t next;
};

struct turn {
    struct job job;
    const struct spread *spread;
    int64_t index;
};

static void take_turn(void *data)
{
    struct turn *turn = data;
    turn->spread->task(&turn->job, turn->index, turn->spread->data);
}

static void *take_turns(void *data)
{
    struct spread *spread = data;
    for (int64_t index; !*spread->model.fault && (index = spread->next++) < spread->count;) {
        struct turn turn = {spread->model, spread, index};
        if (arena_try(&turn.job.arena, take_turn, &turn) == ARENA_OUT_OF_MEMORY &&
            is_first_fault(&turn.job, CUDA_ERROR_OUT_OF_MEMORY))
            message("%s failed because the host ran out of memory.", turn.job.run->function);
        arena_release(&turn.job.arena);
    }
    return NULL;
}

/* New threads inherit the blocked signals and the floating-point mode. If one cannot start, the others do its part. */
static void spread_over_threads(struct spread *spread, double cost)
{
    pthread_t others[OPENBLAS_MOST_THREADS];
    double repaid = fmin((double)spread->count, (double)spread->count * cost / cost_of_thread);
    uint32_t wanted = (uint32_t)fmax(1, fmin(repaid, spread->model.threads)), started = 0;
    spread->model.threads /= wanted;
    while (started + 1 < wanted && !pthread_create(&others[started], NULL, take_turns, spread))
        started++;
    take_turns(spread);
    while (started)
        pthread_join(others[--started], NULL);
}

void job_spread(struct job *job, int64_t count, double cost,
                void (*task)(struct job *job, int64_t index, const void *data), const void *data)
{
    struct job model = *job;
    model.arena = (struct arena){0};
    spread_over_threads(&(struct spread){model, task, data, count, 0}, cost);
    if (*job->fault)
        arena_abandon(&job->arena);
}

struct parcel {
    struct submission submission;
    union {
        struct operand operands[LARGEST_CALL / sizeof(struct operand)];
        char call[LARGEST_CALL];
    };
};

void job_choose_member(struct job *job, struct operand *operand)
{
    if (operand->is_list && operand->address) {
        struct operand entry = {(void **)operand->address + job->member, operand->name, CUDA_R_64U,
                                .place = operand->place};
        operand->address = *(void **)job_array(job, &entry, 1, READS);
    } else if (operand->address) {
        uint64_t offset = (uint64_t)job->member * operand->stride * type_size(operand->type);
        operand->address = (void *)((uintptr_t)operand->address + offset);
    }
}

static void run_member(struct job *job, int64_t member, const void *data)
{
    const struct parcel *original = data;
    struct parcel own;
    memcpy(own.call, original->call, original->submission.size);
    job->member = member;
    for (size_t i = 0; i < original->submission.operands; i++)
        job_choose_member(job, &own.operands[i]);
    original->submission.body(job, own.call);
}

static CUresult run_parcel(const struct computation_run *run)
{
    const struct submission *submission = &((const struct parcel *)run->data)->submission;
    _Atomic CUresult fault = CUDA_SUCCESS;
    if (!openblas_enter())
        return CUDA_ERROR_DEINITIALIZED;
    fesetenv(FE_DFL_ENV);
    struct job model = {.run = run, .threads = MINIMUM(run->threads, OPENBLAS_MOST_THREADS), .fault = &fault};
    spread_over_threads(&(struct spread){model, run_member, run->data, submission->members, 0}, submission->cost);
    openblas_leave();
    return fault;
}

CUresult job_submit(CUstream stream, struct submission submission)
{
    struct parcel parcel;
    parcel.submission = submission;
    memcpy(parcel.call, submission.call, submission.size);
    /* A failure shows again in the next step, which also releases what the submission owns. */
    cusim_require_context();
    return cusim_submit(stream,
                        &(struct computation){library_function, run_parcel, submission.release, submission.owned},
                        &parcel, offsetof(struct parcel, call) + submission.size, submission.waits);
}

static void run_directly(struct job *job, UNUSED int64_t index, const void *data)
{
    const struct submission *submission = data;
    submission->body(job, submission->call);
}

CUresult job_run_here(void (*body)(struct job *job, const void *call), const void *call)
{
    _Atomic CUresult fault = CUDA_SUCCESS;
    struct job model = {.run = &(struct computation_run){.function = library_function}, .threads = 1, .fault = &fault};
    take_turns(&(struct spread){model, run_directly, &(struct submission){.body = body, .call = call}, 1, 0});
    return fault;
}
