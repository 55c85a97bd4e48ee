/* A call's way from the program's thread to its stream, and what it may do once it runs there.
 *
 * A function checks its arguments on the caller's thread, and submits a copy of them with a body. The body reaches
 * memory only through job_reach() and its kin. They tell the tools, and they leave the body if the memory is not there,
 * so a body has no failure paths, and owns nothing outside its job's arena. Submissions run one at a time. */
#pragma once
#include "api/computation.h"
#include "base/arena.h"
#include "libraries/library.h"
#include "libraries/numbers.h"

enum operand_place { ON_DEVICE, ON_HOST, IN_COPY };

/* A pointer argument, and the arguments that say what it points to. */
struct operand {
    void *address;
    const char *name;
    cudaDataType type;
    enum operand_place place;
    bool is_list;    /* It points to the address of each member of a batch. */
    int64_t leading; /* The elements from one column to the next, or a vector's increment. */
    int64_t stride;  /* The elements from one member of a batch to the next. */
    _Alignas(16) char copy[40];
};

/* For an input in host memory, which the program may change as soon as the call returns. False if it is unreadable. */
bool operand_copy(struct operand *operand, size_t count);
/* For an output in host memory. The call must wait. False if it is not writable. */
bool operand_on_host(struct operand *operand, size_t count);

struct job {
    struct arena arena;
    const struct computation_run *run;
    uint32_t threads;
    int64_t member; /* Of the batch. */
    _Atomic CUresult *fault;
};

enum { LARGEST_CALL = 4096 };

struct submission {
    void (*body)(struct job *job, const void *call);
    const void *call;
    size_t size;
    /* The body runs for each member of the batch, perhaps on several threads. The call begins with this many operands,
     * and those that the body sees are the member's. */
    int64_t members;
    size_t operands;
    double cost; /* Roughly, in multiplications of one member. */
    bool waits;
    void (*release)(void *owned); /* See struct computation. */
    void *owned;
};

CUresult job_submit(CUstream stream, struct submission submission);
/* Runs a body at once on this thread, without CUDA. Its operands are in host memory. */
CUresult job_run_here(void (*body)(struct job *job, const void *call), const void *call);

enum access { READS = 1, WRITES = 2, UPDATES = READS | WRITES };

/* The elements of a matrix that count: those up to `below` under the diagonal and `above` over it. */
struct shape {
    int64_t rows, columns, leading, below, above;
};

/* Moves an operand on to this job's member of the batch. */
void job_choose_member(struct job *job, struct operand *operand);
/* Where the host reaches an operand's first element. */
void *job_reach(struct job *job, const struct operand *operand, struct shape shape, enum access access);
void *job_array(struct job *job, const struct operand *operand, int64_t count, enum access access);
/* Without a word to the tools, for a body that then names what it does touch. */
void *job_peek(struct job *job, const struct operand *operand, int64_t count, enum access access);
number job_scalar(struct job *job, const struct operand *operand);
void job_give(struct job *job, const struct operand *operand, number value);

/* Moves all that the job has allocated into an arena that outlives it, in place of what that held. */
void job_bequeath(struct job *job, struct arena *heir);

/* Makes the device fail as a kernel's bad address does. The text completes "cublasSgemm ". */
PRINTF_LIKE(2, 3) _Noreturn void job_fail(struct job *job, const char *format, ...);

/* Runs a task for each index, on as many threads as its cost repays. Each run has a job of its own. */
void job_spread(struct job *job, int64_t count, double cost,
                void (*task)(struct job *job, int64_t index, const void *data), const void *data);
