/* Data that lies in pieces on several GPUs. A single transform is gathered in host memory, computed there and dealt out
 * again. Each call waits for the GPUs, before and after its own work. */
#include <stdlib.h>

#include "base/message.h"
#include "libraries/cufft/pieces.h"
#include "libraries/services.h"

enum { NATURAL = CUFFT_XT_FORMAT_INPLACE, SHUFFLED = CUFFT_XT_FORMAT_INPLACE_SHUFFLED };

static const char descriptor_kind;

/* A context that this has to start stays, as one that the runtime starts does. */
static CUresult enter_gpu(int device)
{
    CUcontext context;
    int was_active;
    TRY(cuDevicePrimaryCtxGetState(device, &(unsigned){0}, &was_active));
    TRY(cuDevicePrimaryCtxRetain(&context, device));
    if (was_active)
        cuDevicePrimaryCtxRelease_v2(device);
    return cuCtxPushCurrent_v2(context);
}

static CUresult leave_gpu(CUresult status)
{
    cuCtxPopCurrent_v2(&(CUcontext){0});
    return status;
}

static CUresult wait_for_gpus(const struct plan *plan)
{
    if (plan->stream)
        TRY(cuStreamSynchronize(plan->stream));
    for (int gpu = 0; gpu < plan->gpu_count; gpu++) {
        TRY(enter_gpu(plan->gpus[gpu]));
        TRY(leave_gpu(cuCtxSynchronize()));
    }
    return CUDA_SUCCESS;
}

cufftResult cufft_cufftXtSetGPUs(cufftHandle handle, int count, int *devices)
{
    struct plan *plan = plan_at(handle);
    int present = 0;
    REQUIRE(plan && !plan->geometry.rank, CUFFT_INVALID_PLAN);
    REQUIRE(count > 1 && count <= MOST_GPUS && cusim_host_can_access(devices, count * sizeof *devices, false),
            CUFFT_INVALID_VALUE);
    cuDeviceGetCount(&present);
    for (int gpu = 0; gpu < count; gpu++)
        REQUIRE(devices[gpu] >= 0 && devices[gpu] < present, CUFFT_INVALID_DEVICE);
    convert(CUDA_R_32I, plan->gpus, CUDA_R_32I, devices, count);
    plan->gpu_count = count;
    return CUFFT_SUCCESS;
}

cufftResult cufft_cufftXtQueryPlan(cufftHandle handle, void *answer, cufftXtQueryType query)
{
    const struct plan *plan = plan_at(handle);
    REQUIRE(answer && query == CUFFT_QUERY_1D_FACTORS, CUFFT_INVALID_VALUE);
    REQUIRE(plan && plan->gpu_count && plan->geometry.rank && sharing_of(&plan->geometry) == BY_STRINGS,
            CUFFT_INVALID_PLAN);
    *(cufftXt1dFactors *)answer = factors_of(&plan->geometry, plan->gpu_count);
    return CUFFT_SUCCESS;
}

static cufftResult check_format(const struct plan *plan, unsigned format)
{
    enum sharing sharing = sharing_of(&plan->geometry);
    if (format == CUFFT_XT_FORMAT_1D_INPUT_SHUFFLED)
        return sharing == BY_STRINGS ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN;
    REQUIRE(sharing == BY_SLABS || format <= (sharing == BY_MEMBERS ? NATURAL : SHUFFLED), CUFFT_INVALID_VALUE);
    return CUFFT_SUCCESS;
}

struct descriptor {
    cudaLibXtDesc outer;
    cudaXtDesc pieces;
};

static CUresult allocate_pieces(const struct plan *plan, int format, cudaXtDesc *pieces)
{
    for (int gpu = 0; gpu < plan->gpu_count; gpu++) {
        pieces->GPUs[pieces->nGPUs++] = plan->gpus[gpu];
        if ((pieces->size[gpu] = piece_size(plan, format, gpu))) {
            CUdeviceptr address;
            TRY(enter_gpu(plan->gpus[gpu]));
            TRY(leave_gpu(cuMemAlloc_v2(&address, pieces->size[gpu])));
            pieces->data[gpu] = (void *)address;
        }
    }
    return CUDA_SUCCESS;
}

cufftResult cufft_cufftXtMalloc(cufftHandle handle, cudaLibXtDesc **result, cufftXtSubFormat format)
{
    const struct plan *plan = plan_at(handle);
    REQUIRE(plan && plan->geometry.rank && plan->gpu_count, CUFFT_INVALID_PLAN);
    REQUIRE(result, CUFFT_INVALID_VALUE);
    TRY(check_format(plan, format));
    struct descriptor *descriptor = handle_create(&descriptor_kind, sizeof *descriptor);
    REQUIRE(descriptor, CUFFT_ALLOC_FAILED);
    descriptor->outer = (cudaLibXtDesc){0, &descriptor->pieces, LIB_FORMAT_CUFFT, format, NULL};
    if (allocate_pieces(plan, format, &descriptor->pieces)) {
        cufft_cufftXtFree(&descriptor->outer);
        return CUFFT_ALLOC_FAILED;
    }
    *result = &descriptor->outer;
    return CUFFT_SUCCESS;
}

cufftResult cufft_cufftXtFree(cudaLibXtDesc *outer)
{
    REQUIRE(handle_is(&descriptor_kind, outer), outer ? CUFFT_INVALID_VALUE : CUFFT_SUCCESS);
    const cudaXtDesc *pieces = &((struct descriptor *)outer)->pieces;
    for (int gpu = 0; gpu < MOST_GPUS; gpu++)
        if (pieces->data[gpu] && !enter_gpu(pieces->GPUs[gpu]))
            leave_gpu(cuMemFree_v2((CUdeviceptr)pieces->data[gpu]));
    handle_destroy(&descriptor_kind, outer);
    return CUFFT_SUCCESS;
}

/* Some programs fill in descriptors themselves, and one descriptor may serve several plans. */
static bool suits(const struct plan *plan, const cudaLibXtDesc *data)
{
    return cusim_host_can_access(data, sizeof *data, true) &&
           cusim_host_can_access(data->descriptor, sizeof *data->descriptor, false) &&
           data->descriptor->nGPUs == plan->gpu_count;
}

static CUresult copy_strip(char *whole, struct strip strip, CUdeviceptr packed, bool gathers)
{
    CUDA_MEMCPY2D copy = {.WidthInBytes = strip.width, .Height = strip.height};
    copy.srcHost = copy.dstHost = whole + strip.start;
    copy.srcDevice = copy.dstDevice = packed;
    copy.srcMemoryType = gathers ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
    copy.dstMemoryType = gathers ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    copy.srcPitch = gathers ? strip.width : strip.pitch;
    copy.dstPitch = gathers ? strip.pitch : strip.width;
    return cuMemcpy2DUnaligned_v2(&copy);
}

static CUresult copy_pieces(const struct plan *plan, const cudaLibXtDesc *data, void *whole, bool gathers)
{
    TRY(wait_for_gpus(plan));
    for (int gpu = 0; gpu < plan->gpu_count; gpu++) {
        CUdeviceptr packed = (CUdeviceptr)data->descriptor->data[gpu];
        struct strip strip;
        for (int index = 0; find_strip(plan, data->subFormat, gpu, index, &strip); index++) {
            TRY(enter_gpu(plan->gpus[gpu]));
            TRY(leave_gpu(copy_strip(whole, strip, packed, gathers)));
            packed += strip.width * strip.height;
        }
    }
    return wait_for_gpus(plan);
}

/* Takes a single transform's data from one descriptor to another, in a new format. A direction of 0 only copies. */
static cufftResult pass_through_host(struct plan *plan, const cudaLibXtDesc *from, cudaLibXtDesc *to, int format,
                                     int direction)
{
    struct operand whole = {malloc(whole_size(plan, format)), "input", .place = ON_HOST};
    REQUIRE(whole.address, CUFFT_ALLOC_FAILED);
    bool is_done = !copy_pieces(plan, from, whole.address, true) &&
                   (!direction || !submit_execution(NULL, (struct execution){whole, whole, plan, 1, direction}));
    if (is_done) {
        to->subFormat = format;
        is_done = !copy_pieces(plan, to, whole.address, false);
    }
    free(whole.address);
    return is_done ? CUFFT_SUCCESS : CUFFT_EXEC_FAILED;
}

/* A GPU gives only the status, which says little. */
static cufftResult refuse(cufftResult status, const char *advice)
{
    message("%s cannot take a descriptor in this format. %s.", library_function, advice);
    return status;
}

static cufftResult check_copy(const struct plan *plan, int format, cufftXtCopyType type)
{
    const struct geometry *geometry = &plan->geometry;
    if (sharing_of(geometry) == BY_MEMBERS)
        return check_format(plan, format);
    bool is_line = sharing_of(geometry) == BY_STRINGS;
    cufftResult status = is_line ? CUFFT_INVALID_TYPE : CUFFT_INTERNAL_ERROR;
    int other = is_line && type == CUFFT_COPY_HOST_TO_DEVICE ? CUFFT_XT_FORMAT_1D_INPUT_SHUFFLED : SHUFFLED;
    if (type == CUFFT_COPY_DEVICE_TO_DEVICE && (format != SHUFFLED || is_real_plane(geometry)))
        return refuse(status, "Between devices it only sorts a shuffled result, and not that of a real 2D transform");
    if (type == CUFFT_COPY_DEVICE_TO_HOST && is_real_plane(geometry) && piece_size(plan, format, 0))
        return refuse(status, "Of a real 2D transform, only the result goes to the host");
    return format == NATURAL || format == other ? CUFFT_SUCCESS : refuse(status, "Use CUFFT_XT_FORMAT_INPLACE");
}

static cufftResult copy_between_devices(struct plan *plan, cudaLibXtDesc *to, const cudaLibXtDesc *from)
{
    REQUIRE(suits(plan, to), CUFFT_INVALID_VALUE);
    if (sharing_of(&plan->geometry) == BY_MEMBERS) {
        message("As on a GPU, cufftXtMemcpy copies nothing between the descriptors of a batch. Copy each piece.");
        return CUFFT_SUCCESS;
    }
    if (sharing_of(&plan->geometry) == BY_SLABS && to->subFormat != NATURAL)
        return refuse(CUFFT_INTERNAL_ERROR, "Copy into CUFFT_XT_FORMAT_INPLACE");
    return pass_through_host(plan, from, to, NATURAL, 0);
}

cufftResult cufft_cufftXtMemcpy(cufftHandle handle, void *to, void *from, cufftXtCopyType type)
{
    struct plan *plan = plan_at(handle);
    REQUIRE(plan && plan->geometry.rank && plan->gpu_count, CUFFT_INVALID_PLAN);
    bool gathers = type != CUFFT_COPY_HOST_TO_DEVICE;
    const cudaLibXtDesc *data = gathers ? from : to;
    REQUIRE(type < CUFFT_COPY_UNDEFINED && suits(plan, data), CUFFT_INVALID_VALUE);
    TRY(check_copy(plan, data->subFormat, type));
    if (type == CUFFT_COPY_DEVICE_TO_DEVICE)
        return copy_between_devices(plan, to, from);
    void *whole = gathers ? to : from;
    REQUIRE(cusim_host_can_access(whole, whole_size(plan, data->subFormat), gathers), CUFFT_INVALID_VALUE);
    return copy_pieces(plan, data, whole, gathers) ? CUFFT_INTERNAL_ERROR : CUFFT_SUCCESS;
}

static CUresult execute_members(struct plan *plan, const struct cufft_call *call)
{
    TRY(wait_for_gpus(plan));
    for (int gpu = 0; gpu < MINIMUM(plan->gpu_count, members_of(&plan->geometry)); gpu++) {
        struct execution execution = {{.address = call->source->descriptor->data[gpu], .name = "input"},
                                      {.address = call->target->descriptor->data[gpu], .name = "output"},
                                      plan,
                                      part_length(members_of(&plan->geometry), plan->gpu_count, gpu),
                                      call->direction};
        TRY(enter_gpu(plan->gpus[gpu]));
        TRY(leave_gpu(submit_execution(NULL, execution)));
    }
    return wait_for_gpus(plan);
}

cufftResult cufft_execute_pieces(struct cufft_call *call)
{
    struct plan *plan = plan_at(call->plan);
    struct geometry asked;
    REQUIRE(plan && plan->geometry.rank && plan->gpu_count && call->source && call->target, CUFFT_INVALID_PLAN);
    const struct geometry *geometry = &plan->geometry;
    bool is_inverse = type_is_complex(geometry->input_type);
    int only_direction = !is_real(geometry) ? 0 : is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
    if (call->transform) {
        TRY(choose_types(call, &asked));
        REQUIRE(asked.input_type == geometry->input_type && asked.output_type == geometry->output_type,
                CUFFT_INVALID_PLAN);
        call->direction = only_direction ? only_direction : call->direction;
    }
    REQUIRE(is_direction(call->direction) && (!only_direction || call->direction == only_direction) &&
                suits(plan, call->source) && suits(plan, call->target),
            CUFFT_INVALID_VALUE);
    if (sharing_of(geometry) == BY_MEMBERS)
        return execute_members(plan, call) ? CUFFT_EXEC_FAILED : CUFFT_SUCCESS;
    int format = call->source->subFormat;
    if (sharing_of(geometry) == BY_STRINGS && format != NATURAL && format != CUFFT_XT_FORMAT_1D_INPUT_SHUFFLED)
        return refuse(CUFFT_INVALID_TYPE, "Use CUFFT_XT_FORMAT_INPLACE, into which cufftXtMemcpy sorts a result");
    if (!piece_size(plan, format, 0))
        return refuse(CUFFT_INTERNAL_ERROR, "Use CUFFT_XT_FORMAT_INPLACE, or INPLACE_SHUFFLED for a 2D C2R");
    if (sharing_of(geometry) == BY_SLABS && call->source != call->target) {
        message("%s does a single 2D or 3D transform only in place. Give it one descriptor twice.", library_function);
        return CUFFT_EXEC_FAILED;
    }
    return pass_through_host(plan, call->source, call->target, format == SHUFFLED ? NATURAL : SHUFFLED,
                             call->direction);
}
