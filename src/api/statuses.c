/* The names and descriptions of status codes. */
#include "api/driver.h"

static const char *const descriptions[] = {
#define STATUS(code, description) [code] = (description),
#include "api/statuses.def"
};

const char *api_status_name(const struct api_status_name *names, size_t count, int status)
{
    for (size_t i = 0; i < count; i++)
        if (names[i].status == status)
            return names[i].name;
    return NULL;
}

const char *api_runtime_status_name(int status)
{
    static const struct api_status_name names[] = {
#include "api/runtime_statuses.inc"
    };
    return api_status_name(names, COUNT_OF(names), status);
}

const char *api_status_description(int status)
{
    bool described = (size_t)status < COUNT_OF(descriptions) && descriptions[status];
    return described ? descriptions[status] : "a failure that cusim never reports itself";
}

CUresult driver_cuGetErrorName(CUresult status, const char **name)
{
    static const struct api_status_name names[] = {
#include "api/driver_statuses.inc"
    };
    if (!name)
        return CUDA_ERROR_INVALID_VALUE;
    *name = api_status_name(names, COUNT_OF(names), (int)status);
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult driver_cuGetErrorString(CUresult status, const char **description)
{
    CUresult result = driver_cuGetErrorName(status, description);
    if (!result)
        *description = api_status_description((int)status);
    return result;
}
