/* cuFFT's plans, and the arguments of its families. */
#pragma once
#include "api/cufft.h"
#include "libraries/job.h"

/* See src/api/cufft/fields.txt. */
struct cufft_call {
    cufftHandle plan, *created;
    struct operand input, output, n, workSize;
    cudaLibXtDesc *source, *target;
    struct {
        int64_t x, y, z;
    } sides;
    struct embedding {
        struct operand sides;
        int64_t stride, dist;
    } input_layout, output_layout;
    int64_t members;
    int rank, direction;
    cufftType transform;
    cudaDataType execution;
};

/* The batch counts as an axis, before those of the transform. Axes before it have one element. */
enum { AXES = 4, LAST_AXIS = AXES - 1 };

struct geometry {
    int rank;
    int64_t sides[AXES];
    cudaDataType input_type, output_type;
    bool is_packed; /* If not, these say how many elements apart neighbours are along each axis. */
    int64_t input_steps[AXES], output_steps[AXES];
};

static inline bool is_real(const struct geometry *geometry)
{
    return geometry->input_type != geometry->output_type;
}

static inline size_t complex_size(const struct geometry *geometry)
{
    return 2 * type_size(type_real(geometry->input_type));
}

static inline int64_t members_of(const struct geometry *geometry)
{
    return geometry->sides[LAST_AXIS - geometry->rank];
}

static inline struct geometry with_members(struct geometry geometry, int64_t members)
{
    geometry.sides[LAST_AXIS - geometry.rank] = members;
    return geometry;
}

static inline bool is_direction(int direction)
{
    return direction == CUFFT_FORWARD || direction == CUFFT_INVERSE;
}

cufftResult choose_types(const struct cufft_call *call, struct geometry *geometry);
/* The bytes from the start of the input or output to its end, out of place. */
size_t span_of(const struct geometry *geometry, cudaDataType type, const int64_t *steps);

enum { MOST_GPUS = 16 };

/* Queued work shares it, and may outlive its handle. */
struct plan {
    _Atomic size_t references;
    cudaStream_t stream;
    struct geometry geometry;       /* Its rank is 0 until it is made. */
    int gpu_count, gpus[MOST_GPUS]; /* None for an ordinary plan. */
    /* Filled in by its first run. */
    struct arena arena;
    const struct fourier *axes[AXES];
};

struct plan *plan_at(cufftHandle handle);

struct execution {
    struct operand input, output;
    struct plan *plan;
    int64_t members;
    int direction;
};

/* It gives the operands their types, and waits if they are in host memory. */
CUresult submit_execution(cudaStream_t stream, struct execution execution);
void execute_plan(struct job *job, const void *data);
