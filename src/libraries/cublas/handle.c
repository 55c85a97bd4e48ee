#include "libraries/cublas/call.h"
#include "libraries/services.h"

static const char handle_kind;

int current_architecture(void)
{
    CUdevice device;
    int major, minor;
    if (cusim_require_context() || cuCtxGetDevice(&device) || cuDeviceComputeCapability(&major, &minor, device))
        return 0;
    return major * 10 + minor;
}

cublasStatus_t cublas_status(CUresult status)
{
    if (status == CUDA_ERROR_OUT_OF_MEMORY)
        return CUBLAS_STATUS_ALLOC_FAILED;
    if (status == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
        return CUBLAS_STATUS_INTERNAL_ERROR;
    return status ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublas_require_handle(const void *handle)
{
    return handle_is(&handle_kind, handle) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublas_cublasCreate_v2(cublasHandle_t *handle)
{
    VALID(handle);
    int architecture = current_architecture();
    REQUIRE(architecture, CUBLAS_STATUS_NOT_INITIALIZED);
    REQUIRE(*handle = handle_create(&handle_kind, sizeof **handle), CUBLAS_STATUS_ALLOC_FAILED);
    (*handle)->architecture = architecture;
    (*handle)->special_values = CUDA_EMULATION_SPECIAL_VALUES_SUPPORT_DEFAULT;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublas_cublasXtCreate(cublasXtHandle_t *result)
{
    cublasHandle_t handle;
    VALID(result);
    TRY(cublas_cublasCreate_v2(&handle));
    handle->is_xt = true;
    handle->block_side = 1024;
    *result = (cublasXtHandle_t)handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublas_cublasDestroy_v2(cublasHandle_t handle)
{
    return handle_destroy(&handle_kind, handle) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublas_place(const struct cublas_call *call, struct operand *operand, size_t count, enum access access)
{
    VALID(operand->address);
    if (call->handle->pointer_mode == CUBLAS_POINTER_MODE_HOST)
        VALID(access == READS ? operand_copy(operand, count) : operand_on_host(operand, count));
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublas_submit(struct cublas_call *call, cublas_body *body, double cost)
{
    if (!call->members)
        return CUBLAS_STATUS_SUCCESS;
    REQUIRE(!call->handle->is_xt || call->handle->has_devices, CUBLAS_STATUS_NOT_INITIALIZED);
    bool waits = call->handle->is_xt;
    struct operand *matrices[] = {&call->A, &call->B, &call->C};
    for (size_t i = 0; call->handle->is_xt && i < COUNT_OF(matrices); i++)
        if (cusim_host_can_access(matrices[i]->address, 1, false))
            matrices[i]->place = ON_HOST;
    /* These cover all members of the union. Only a function's own scalars have a name. */
    struct operand *scalars[] = {&call->d1, &call->d2, &call->x1, &call->y1, &call->param};
    for (size_t i = 0; i < COUNT_OF(scalars); i++) {
        if (scalars[i]->name && scalars[i]->place == ON_DEVICE)
            TRY(cublas_place(call, scalars[i], 1, READS));
        waits |= scalars[i]->place == ON_HOST;
    }
    struct submission submission = {
        body, call, offsetof(struct cublas_call, group), call->members, BATCHED_OPERANDS, cost, .waits = waits};
    return cublas_status(job_submit(call->handle->stream, submission));
}

cublasStatus_t cublas_submit_blas(struct cublas_call *call, cublas_body *body, double cost)
{
    int64_t bits =
        call->m | call->n | call->k | call->kl | call->ku | call->A.leading | call->B.leading | call->C.leading;
    if (bits <= INT32_MAX)
        return cublas_submit(call, body, cost);
    library_gap("a matrix's side or leading dimension is beyond 2,147,483,647");
    return CUBLAS_STATUS_NOT_SUPPORTED;
}

struct version cublas_version(void)
{
    return library_is_older() ? (struct version){12, 9, 2}
                              : (struct version){CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH};
}

cublasStatus_t cublas_cublasGetVersion_v2(UNUSED cublasHandle_t handle, int *version)
{
    return valid_if(GIVE(version, version_number(cublas_version(), 10000)));
}

cublasStatus_t cublas_cublasGetProperty(libraryPropertyType type, int *value)
{
    return valid_if(version_property(cublas_version(), type, value));
}

size_t cublas_cublasGetCudartVersion(void)
{
    return library_is_older() ? 12090 : CUDA_VERSION;
}

const char *cublas_cublasGetStatusName(cublasStatus_t status)
{
    static const struct api_status_name names[] = {
#include "api/cublas_statuses.inc"
    };
    const char *name = api_status_name(names, COUNT_OF(names), (int)status);
    return name ? name : "an unknown status";
}

const char *cublas_cublasGetStatusString(cublasStatus_t status)
{
    switch (status) {
    case CUBLAS_STATUS_SUCCESS: return "success";
    case CUBLAS_STATUS_NOT_INITIALIZED: return "the handle is not valid, or CUDA could not start";
    case CUBLAS_STATUS_ALLOC_FAILED: return "memory ran out";
    case CUBLAS_STATUS_INVALID_VALUE: return "an argument is out of range";
    case CUBLAS_STATUS_MAPPING_ERROR: return "a copy to or from the device failed";
    case CUBLAS_STATUS_EXECUTION_FAILED: return "the work could not be put into its stream, or the device has failed";
    case CUBLAS_STATUS_INTERNAL_ERROR: return "a stream that is being captured cannot give a result to the host";
    case CUBLAS_STATUS_NOT_SUPPORTED: return "this function, or this combination of arguments, is not supported";
    default: return "a failure that cusim never reports itself";
    }
}
