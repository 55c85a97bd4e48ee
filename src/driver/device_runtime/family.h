/* Dynamic parallelism. A grid that calls the runtime gets a family: the work that it starts, and the streams, events
 * and last errors that only its own threads know. Its task finishes when all of that work has. */
#pragma once
#include "driver/task.h"
#include "engine/builtins/device_runtime.h"

/* What launch.c calls. */

/* The `serve` of a launch. Takes the lock. */
void family_serve(const struct launch *launch, struct device_request *request);
/* False if a kernel's task has to wait for room on the GPU. kernel_start() is then called for it again. */
bool family_admit(struct task *task);
/* In place of task_finish(), when a kernel's threads have all ended. */
void family_end_grid(struct task *task);

/* What the files of this folder share. */

/* The runtime's statuses that the driver lacks. The others have the same numbers in both. */
#define INVALID_CONFIGURATION ((CUresult)9)
#define INVALID_PITCH ((CUresult)12)
#define INVALID_DIRECTION ((CUresult)21)
#define PENDING_COUNT_EXCEEDED ((CUresult)69)
#define INVALID_DEVICE_FUNCTION ((CUresult)98)

enum record_kind { RECORD_STREAM, RECORD_EVENT, RECORD_BUFFER, RECORD_BLOCK, RECORD_THREAD };

/* Something that a grid's threads know by a number. */
struct record {
    enum record_kind kind;
    uint64_t number, thread;
    struct task *last;   /* Of a stream or an event. A block and a thread each have a stream. */
    CUresult last_error; /* Of a thread. */
    /* Of a parameter buffer. */
    struct allocation *memory;
    uint64_t kernel;
    CUlaunchConfig config;
};

struct family {
    struct task *task;
    void *records; /* For tsearch(). */
    struct work *notice;
    size_t unfinished; /* Its children, and the grid itself. */
    struct chain tails;
    size_t tail_count;
};

/* These make the record if `creates`. NULL if there is none, or memory ran out. */
struct record *family_record(struct family *family, enum record_kind kind, uint64_t number, bool creates);
struct record *family_thread(struct family *family, const struct device_request *request, bool creates);
void family_forget(struct family *family, struct record *record);

/* Starts the work after `*last`, and makes it the last. Without `last`, it follows nothing. */
CUresult family_start(struct family *family, struct work *work, struct task **last);
/* Keeps the work until the grid and all of its earlier work are over. */
CUresult family_defer(struct family *family, struct work *work);
/* Puts the work in any stream. Takes over the caller's reference to it. */
CUresult family_submit(struct family *family, const struct device_request *request, uint64_t stream, struct work *work);

/* The kernel that a function pointer stands for. */
CUresult family_kernel(const struct family *family, uint64_t address, struct function **function);

/* Sets what the function gives through its first parameter. */
CUresult request_give(struct device_request *request, const void *value, size_t size);
#define ANSWER(request, type, ...) request_give(request, &(type){__VA_ARGS__}, sizeof(type))

/* A failure becomes the thread's last error, and the result unless that is an address. */
#define FUNCTION(name, function, parameters) CUresult function(struct family *family, struct device_request *request);
#include "ir/lower/device_runtime.def"
#undef FUNCTION
