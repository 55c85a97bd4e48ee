/* Who uses a card, and how much of its memory. Each process has GPUs of its own, so the only user is the caller. */
#include <string.h>
#include <unistd.h>

#include "api/driver.h"
#include "nvml/nvml.h"

struct usage {
    bool in_use;
    size_t bytes;
};

/* False while the program has not initialized CUDA, and for a card that is hidden from it. */
static bool find_device(int card, CUdevice *device)
{
    uint8_t wanted[sizeof(CUuuid)];
    CUuuid uuid;
    model_card_uuid(&nvml_model, card, wanted);
    for (*device = 0; !cuDeviceGetUuid_v2(&uuid, *device); ++*device)
        if (memcmp(&uuid, wanted, sizeof wanted) == 0)
            return true;
    return false;
}

static struct usage usage_of_current_device(void)
{
    size_t available, total;
    return (struct usage){true, cuMemGetInfo_v2(&available, &total) ? 0 : total - available};
}

/* Sees the calling thread's context and the card's primary one, and creates none. */
static struct usage usage_of(nvmlDevice_t handle)
{
    CUdevice device, current;
    CUcontext primary;
    unsigned flags;
    int active;
    struct usage usage = {0};
    if (!find_device(nvml_card(handle), &device))
        return usage;
    if (!cuCtxGetDevice(&current) && current == device && !cuCtxGetFlags(&flags))
        return usage_of_current_device();
    if (cuDevicePrimaryCtxGetState(device, &flags, &active) || !active || cuDevicePrimaryCtxRetain(&primary, device))
        return usage;
    if (!cuCtxPushCurrent_v2(primary)) {
        usage = usage_of_current_device();
        cuCtxPopCurrent_v2(&primary);
    }
    cuDevicePrimaryCtxRelease_v2(device);
    return usage;
}

static nvmlMemory_t memory_of(nvmlDevice_t device)
{
    size_t used = usage_of(device).bytes;
    return (nvmlMemory_t){.total = nvml_model.memory, .free = nvml_model.memory - used, .used = used};
}

nvmlReturn_t nvml_nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory)
{
    return ANSWER(device, memory, memory_of(device));
}

nvmlReturn_t nvml_nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory)
{
    if (nvml_card(device) < 0 || !memory)
        return NVML_ERROR_INVALID_ARGUMENT;
    if (memory->version != nvmlMemory_v2)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    nvmlMemory_t found = memory_of(device);
    *memory = (nvmlMemory_v2_t){.version = nvmlMemory_v2, .total = found.total, .free = found.free, .used = found.used};
    return NVML_SUCCESS;
}

/* An entry of the first version is the beginning of a later one. */
static nvmlReturn_t list_processes(nvmlDevice_t device, unsigned *count, void *entries, size_t entry_size)
{
    enum { NO_INSTANCE = -1 };
    if (nvml_card(device) < 0 || !count)
        return NVML_ERROR_INVALID_ARGUMENT;
    struct usage usage = usage_of(device);
    unsigned room = *count;
    *count = usage.in_use;
    if (!usage.in_use)
        return NVML_SUCCESS;
    if (!room)
        return NVML_ERROR_INSUFFICIENT_SIZE;
    if (!entries)
        return NVML_ERROR_INVALID_ARGUMENT;
    memcpy(entries, &(nvmlProcessInfo_t){getpid(), usage.bytes, NO_INSTANCE, NO_INSTANCE}, entry_size);
    return NVML_SUCCESS;
}

nvmlReturn_t nvml_nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t device, unsigned *count,
                                                       nvmlProcessInfo_v1_t *entries)
{
    return list_processes(device, count, entries, sizeof *entries);
}

nvmlReturn_t nvml_nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned *count,
                                                          nvmlProcessInfo_t *entries)
{
    return list_processes(device, count, entries, sizeof *entries);
}

nvmlReturn_t nvml_nvmlDeviceGetGraphicsRunningProcesses(nvmlDevice_t device, unsigned *count,
                                                        UNUSED nvmlProcessInfo_v1_t *entries)
{
    return ANSWER(device, count, 0);
}

nvmlReturn_t nvml_nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t device, unsigned *count,
                                                           UNUSED nvmlProcessInfo_t *entries)
{
    return ANSWER(device, count, 0);
}
