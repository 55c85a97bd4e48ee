#include <stdatomic.h>
#include <stdlib.h>

#include "libraries/cufft/pieces.h"
#include "libraries/services.h"

/* A handle is a small number. PyTorch keeps up to 4,096 plans for each device. */
enum { MOST_PLANS = 1 << 17 };
static struct plan *_Atomic plans[MOST_PLANS];

struct plan *plan_at(cufftHandle handle)
{
    return handle > 0 && handle < MOST_PLANS ? plans[handle] : NULL;
}

static void release(void *data)
{
    struct plan *plan = data;
    if (!--plan->references) {
        arena_release(&plan->arena);
        free(plan);
    }
}

cufftResult cufft_cufftCreate(cufftHandle *handle)
{
    REQUIRE(handle, CUFFT_INVALID_VALUE);
    REQUIRE(!cusim_require_context(), CUFFT_INTERNAL_ERROR);
    struct plan *plan = calloc(1, sizeof *plan);
    REQUIRE(plan, CUFFT_ALLOC_FAILED);
    plan->references = 1;
    for (cufftHandle place = 1; place < MOST_PLANS; place++)
        if (!plans[place] && atomic_compare_exchange_strong(&plans[place], &(struct plan *){NULL}, plan)) {
            *handle = place;
            return CUFFT_SUCCESS;
        }
    free(plan);
    return CUFFT_ALLOC_FAILED;
}

cufftResult cufft_cufftDestroy(cufftHandle handle)
{
    struct plan *plan = plan_at(handle) ? atomic_exchange(&plans[handle], NULL) : NULL;
    REQUIRE(plan, CUFFT_INVALID_PLAN);
    release(plan);
    return CUFFT_SUCCESS;
}

cufftResult choose_types(const struct cufft_call *call, struct geometry *geometry)
{
    static const struct {
        cufftType transform;
        cudaDataType input, output;
    } types[] = {{CUFFT_C2C, CUDA_C_32F, CUDA_C_32F}, {CUFFT_R2C, CUDA_R_32F, CUDA_C_32F},
                 {CUFFT_C2R, CUDA_C_32F, CUDA_R_32F}, {CUFFT_Z2Z, CUDA_C_64F, CUDA_C_64F},
                 {CUFFT_D2Z, CUDA_R_64F, CUDA_C_64F}, {CUFFT_Z2D, CUDA_C_64F, CUDA_R_64F}};
    cudaDataType input = call->input.type, output = call->output.type, execution = call->execution;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].transform == call->transform) {
            input = types[i].input;
            output = types[i].output;
            execution = type_for_arithmetic(type_is_complex(input) ? input : output);
        }
    REQUIRE(type_is_complex(execution) && execution != CUDA_C_8I && (input == execution || output == execution) &&
                type_real(input) == type_real(output),
            CUFFT_INVALID_TYPE);
    geometry->input_type = input;
    geometry->output_type = output;
    return CUFFT_SUCCESS;
}

static bool read_sides(const struct operand *array, int rank, int64_t *sides)
{
    REQUIRE(cusim_host_can_access(array->address, rank * type_size(array->type), false), false);
    convert(CUDA_R_64I, sides + AXES - rank, array->type, array->address, rank);
    return true;
}

/* No array has this many elements, and sums of a few such numbers do not overflow. */
static const double too_many = 0x1p56;

static cufftResult read_steps(const struct embedding *layout, const struct geometry *geometry, int64_t *steps)
{
    int64_t sides[AXES];
    int batch_axis = LAST_AXIS - geometry->rank;
    REQUIRE(read_sides(&layout->sides, geometry->rank, sides) && layout->stride > 0 && layout->dist > 0,
            CUFFT_INVALID_VALUE);
    steps[batch_axis] = layout->dist;
    steps[LAST_AXIS] = layout->stride;
    for (int axis = LAST_AXIS; axis >= batch_axis; axis--) {
        REQUIRE((double)steps[axis] * (double)geometry->sides[axis] < too_many, CUFFT_INVALID_SIZE);
        if (axis > batch_axis + 1)
            REQUIRE(sides[axis] > 0 && !__builtin_mul_overflow(steps[axis], sides[axis], &steps[axis - 1]),
                    CUFFT_INVALID_VALUE);
    }
    return CUFFT_SUCCESS;
}

static double element_count(const struct geometry *geometry)
{
    double count = 1;
    for (int axis = 0; axis < AXES; axis++)
        count *= (double)geometry->sides[axis];
    return count;
}

static cufftResult describe(const struct cufft_call *call, struct geometry *geometry)
{
    int rank = call->rank;
    REQUIRE(rank >= 1 && rank < AXES && !call->input_layout.sides.address == !call->output_layout.sides.address,
            CUFFT_INVALID_VALUE);
    *geometry = (struct geometry){rank, {1, 1, 1, 1}, .is_packed = !call->input_layout.sides.address};
    geometry->sides[LAST_AXIS - rank] = call->members;
    if (call->n.name)
        REQUIRE(read_sides(&call->n, rank, geometry->sides), CUFFT_INVALID_VALUE);
    else
        convert(CUDA_R_64I, geometry->sides + AXES - rank, CUDA_R_64I, &call->sides, rank);
    TRY(choose_types(call, geometry));
    bool is_narrow = type_size(type_real(geometry->input_type)) == 2;
    for (int axis = 0; axis < AXES; axis++) {
        REQUIRE(geometry->sides[axis] > 0, CUFFT_INVALID_SIZE);
        REQUIRE(!is_narrow || axis < AXES - rank || is_power_of_two(geometry->sides[axis]), CUFFT_NOT_SUPPORTED);
    }
    REQUIRE(element_count(geometry) < too_many, CUFFT_INVALID_SIZE);
    if (geometry->is_packed)
        return CUFFT_SUCCESS;
    TRY(read_steps(&call->input_layout, geometry, geometry->input_steps));
    return read_steps(&call->output_layout, geometry, geometry->output_steps);
}

/* The work area is never touched. Its size is of the order that a GPU asks for. Each of a plan's GPUs has one. */
static cufftResult give_work_size(const struct geometry *geometry, int gpus, size_t *sizes)
{
    REQUIRE(sizes, CUFFT_INVALID_VALUE);
    gpus = MAXIMUM(gpus, 1);
    for (int gpu = 0; gpu < gpus; gpu++)
        sizes[gpu] = divide_rounding_up((size_t)element_count(geometry), gpus) * complex_size(geometry);
    return CUFFT_SUCCESS;
}

static cufftResult describe_for(int gpus, const struct cufft_call *call, struct geometry *geometry)
{
    TRY(describe(call, geometry));
    /* Only a batch keeps an advanced layout on several GPUs. */
    geometry->is_packed |= gpus && members_of(geometry) == 1;
    return gpus ? check_sharing(geometry, gpus) : CUFFT_SUCCESS;
}

static cufftResult estimate(int gpus, const struct cufft_call *call)
{
    struct geometry geometry;
    TRY(describe_for(gpus, call, &geometry));
    return give_work_size(&geometry, gpus, call->workSize.address);
}

cufftResult cufft_estimate(struct cufft_call *call)
{
    return estimate(0, call);
}

cufftResult cufft_measure(struct cufft_call *call)
{
    const struct plan *plan = plan_at(call->plan);
    return plan ? estimate(plan->gpu_count, call) : CUFFT_INVALID_PLAN;
}

cufftResult cufft_make(struct cufft_call *call)
{
    struct plan *plan = plan_at(call->plan);
    struct geometry geometry;
    REQUIRE(plan && !plan->geometry.rank, CUFFT_INVALID_PLAN);
    TRY(describe_for(plan->gpu_count, call, &geometry));
    plan->geometry = geometry;
    return call->workSize.address ? cufft_cufftGetSize(call->plan, call->workSize.address) : CUFFT_SUCCESS;
}

cufftResult cufft_plan(struct cufft_call *call)
{
    TRY(cufft_cufftCreate(call->created));
    call->plan = *call->created;
    cufftResult result = cufft_make(call);
    if (result)
        cufft_cufftDestroy(call->plan);
    return result;
}

cufftResult cufft_cufftGetSize(cufftHandle handle, size_t *size)
{
    const struct plan *plan = plan_at(handle);
    return plan ? give_work_size(&plan->geometry, plan->gpu_count, size) : CUFFT_INVALID_PLAN;
}

cufftResult cufft_cufftSetStream(cufftHandle handle, cudaStream_t stream)
{
    struct plan *plan = plan_at(handle);
    REQUIRE(plan, CUFFT_INVALID_PLAN);
    plan->stream = stream;
    return CUFFT_SUCCESS;
}

cufftResult cufft_cufftSetWorkArea(cufftHandle handle, UNUSED void *area)
{
    return plan_at(handle) ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN;
}

cufftResult cufft_cufftSetAutoAllocation(cufftHandle handle, UNUSED int allocates)
{
    return plan_at(handle) ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN;
}

cufftResult cufft_cufftXtSetWorkAreaPolicy(cufftHandle handle, UNUSED cufftXtWorkAreaPolicy policy, size_t *size)
{
    const struct plan *plan = plan_at(handle);
    REQUIRE(plan && !plan->gpu_count, CUFFT_INVALID_PLAN);
    return size ? cufft_cufftGetSize(handle, size) : CUFFT_SUCCESS;
}

CUresult submit_execution(cudaStream_t stream, struct execution execution)
{
    execution.input.type = execution.plan->geometry.input_type;
    execution.output.type = execution.plan->geometry.output_type;
    execution.plan->references++;
    return job_submit(stream, (struct submission){execute_plan, &execution, sizeof execution, 1,
                                                  .waits = execution.output.place == ON_HOST, .release = release,
                                                  .owned = execution.plan});
}

cufftResult cufft_execute(struct cufft_call *call)
{
    struct plan *plan = plan_at(call->plan);
    REQUIRE(plan && plan->geometry.rank && !plan->gpu_count, CUFFT_INVALID_PLAN);
    const struct geometry *geometry = &plan->geometry;
    REQUIRE(call->input.address && call->output.address, CUFFT_INVALID_VALUE);
    REQUIRE(is_real(geometry) || is_direction(call->direction), CUFFT_INVALID_VALUE);
    REQUIRE(((uintptr_t)call->input.address | (uintptr_t)call->output.address) % complex_size(geometry) == 0,
            CUFFT_INVALID_VALUE);
    struct execution execution = {call->input, call->output, plan, members_of(geometry), call->direction};
    return submit_execution(plan->stream, execution) ? CUFFT_EXEC_FAILED : CUFFT_SUCCESS;
}

static struct version version(void)
{
    return library_is_older() ? (struct version){11, 4, 1}
                              : (struct version){CUFFT_VER_MAJOR, CUFFT_VER_MINOR, CUFFT_VER_PATCH};
}

cufftResult cufft_cufftGetVersion(int *result)
{
    return GIVE(result, version_number(version(), 1000)) ? CUFFT_SUCCESS : CUFFT_INVALID_VALUE;
}

cufftResult cufft_cufftGetProperty(libraryPropertyType type, int *value)
{
    REQUIRE(value, CUFFT_INVALID_VALUE);
    return version_property(version(), type, value) ? CUFFT_SUCCESS : CUFFT_INVALID_TYPE;
}
