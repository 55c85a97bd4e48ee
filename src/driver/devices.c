#include "driver/devices.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/object.h"

struct model model;
int device_count;
bool launches_block;
static struct device devices[MAXIMUM_DEVICES];

_Static_assert((int)ATTRIBUTE_COUNT <= (int)CU_DEVICE_ATTRIBUTE_MAX &&
                   (int)ATTRIBUTE_CLUSTER_LAUNCH == (int)CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH,
               "attributes are numbered as CUDA's");

/* An entry of CUDA_VISIBLE_DEVICES is an index, or the beginning of exactly one UUID. -1 if it names no card. */
static int card_named(const char *entry, size_t length)
{
    char *end;
    long index = strtol(entry, &end, 10);
    if (end > entry)
        return index >= 0 && index < settings()->devices ? (int)index : -1;
    int found = -1, matches = 0;
    for (unsigned card = 0; card < settings()->devices && length > strlen("GPU-"); card++) {
        char uuid[UUID_TEXT_SIZE];
        model_card_uuid_text(&model, card, uuid);
        if (!strncasecmp(entry, uuid, length)) {
            found = (int)card;
            matches++;
        }
    }
    return matches == 1 ? found : -1;
}

static void add_device(unsigned card)
{
    devices[device_count] =
        (struct device){.ordinal = device_count, .card = card, .memory = {.capacity = model.memory, .hidden = true}};
    device_count++;
}

/* The list ends at its first invalid entry. */
static CUresult add_visible_devices(const char *list)
{
    uint32_t seen = 0;
    for (const char *entry = list; *entry; entry += *entry == ',') {
        size_t length = strcspn(entry, ",");
        int card = card_named(entry, length);
        if (card < 0)
            break;
        if (seen >> card & 1)
            return driver_explain(CUDA_ERROR_INVALID_DEVICE,
                                  "CUDA_VISIBLE_DEVICES=%s names device %d twice; list each device once", list, card);
        seen |= 1U << card;
        add_device(card);
        entry += length;
    }
    if (device_count || !*list || !strcmp(list, "-1"))
        return device_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
    return driver_explain(CUDA_ERROR_NO_DEVICE,
                          "CUDA_VISIBLE_DEVICES=%s selects none of the %u simulated devices; unset it, or ask for more "
                          "with --devices N",
                          list, settings()->devices);
}

CUresult devices_discover(void)
{
    if (settings()->error)
        return driver_explain(CUDA_ERROR_INVALID_VALUE, "%s", settings()->error);
    struct text error = {0};
    CUresult status = model_load(settings()->device, &model, &error)
                          ? CUDA_SUCCESS
                          : driver_explain(CUDA_ERROR_NO_DEVICE, "%s", text_string(&error));
    text_release(&error);
    TRY(status);
    if (settings()->memory)
        model.memory = settings()->memory;
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING"), *visible = getenv("CUDA_VISIBLE_DEVICES");
    launches_block = blocking && strtol(blocking, NULL, 10) == 1;
    if (visible)
        return add_visible_devices(visible);
    for (unsigned card = 0; card < settings()->devices; card++)
        add_device(card);
    return CUDA_SUCCESS;
}

struct device *device_at(int ordinal)
{
    return ordinal >= 0 && ordinal < device_count ? &devices[ordinal] : NULL;
}

bool device_can_reach(const struct device *device, const struct device *peer)
{
    return device != peer && model.peer_access;
}

bool location_is_host(CUmemLocation location)
{
    return location.type == CU_MEM_LOCATION_TYPE_HOST || location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT ||
           (location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA && location.id == 0);
}

struct device *location_device(CUmemLocation location)
{
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? device_at(location.id) : NULL;
}

static CUresult check_query(const void *result, CUdevice ordinal)
{
    return !result ? CUDA_ERROR_INVALID_VALUE : device_at(ordinal) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult driver_cuDeviceGetCount(int *count)
{
    return GIVE(count, device_count);
}

CUresult driver_cuDeviceGet(CUdevice *device, int ordinal)
{
    TRY(check_query(device, ordinal));
    return GIVE(device, ordinal);
}

CUresult driver_cuDeviceGetName(char *name, int length, CUdevice device)
{
    TRY(check_query(length > 0 ? name : NULL, device));
    (void)snprintf(name, length, "%s", model.name);
    return CUDA_SUCCESS;
}

CUresult driver_cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    TRY(check_query(uuid, device));
    model_card_uuid(&model, devices[device].card, (uint8_t *)uuid->bytes);
    return CUDA_SUCCESS;
}

CUresult driver_cuDeviceTotalMem_v2(size_t *bytes, CUdevice device)
{
    TRY(check_query(bytes, device));
    return GIVE(bytes, model.memory);
}

CUresult driver_cuDeviceTotalMem(unsigned *bytes, CUdevice device)
{
    TRY(check_query(bytes, device));
    return GIVE(bytes, MINIMUM(model.memory, UINT_MAX));
}

CUresult driver_cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    TRY(check_query(value, device));
    if (attribute < 1 || (int)attribute >= ATTRIBUTE_COUNT)
        return CUDA_ERROR_INVALID_VALUE;
    return GIVE(value, model_card_attribute(&model, devices[device].card, (enum attribute)attribute));
}

CUresult driver_cuDeviceComputeCapability(int *major, int *minor, CUdevice device)
{
    TRY(driver_cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    return driver_cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

CUresult driver_cuDeviceGetProperties(CUdevprop *properties, CUdevice device)
{
    TRY(check_query(properties, device));
    *properties = (CUdevprop){
        .maxThreadsPerBlock = LIMIT(MAX_THREADS_PER_BLOCK),
        .maxThreadsDim = {LIMIT(MAX_BLOCK_DIM_X), LIMIT(MAX_BLOCK_DIM_Y), LIMIT(MAX_BLOCK_DIM_Z)},
        .maxGridSize = {LIMIT(MAX_GRID_DIM_X), LIMIT(MAX_GRID_DIM_Y), LIMIT(MAX_GRID_DIM_Z)},
        .sharedMemPerBlock = LIMIT(MAX_SHARED_MEMORY_PER_BLOCK),
        .totalConstantMemory = LIMIT(TOTAL_CONSTANT_MEMORY),
        .SIMDWidth = LIMIT(WARP_SIZE),
        .memPitch = LIMIT(MAX_PITCH),
        .regsPerBlock = LIMIT(MAX_REGISTERS_PER_BLOCK),
        .clockRate = LIMIT(CLOCK_RATE),
        .textureAlign = LIMIT(TEXTURE_ALIGNMENT),
    };
    return CUDA_SUCCESS;
}

static unsigned bus_of(int device)
{
    return model_card_attribute(&model, devices[device].card, ATTRIBUTE_PCI_BUS_ID);
}

CUresult driver_cuDeviceGetPCIBusId(char *text, int length, CUdevice device)
{
    TRY(check_query(length > 0 ? text : NULL, device));
    int needed = snprintf(text, length, "%04X:%02X:%02X.0", LIMIT(PCI_DOMAIN_ID), bus_of(device), LIMIT(PCI_DEVICE_ID));
    return needed < length ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* [domain:]bus:device[.function] */
CUresult driver_cuDeviceGetByPCIBusId(CUdevice *device, const char *text)
{
    if (!device || !text)
        return CUDA_ERROR_INVALID_VALUE;
    unsigned long domain = 0, bus = 0, slot = 0;
    unsigned count = 0;
    char *end;
    do {
        domain = bus;
        bus = slot;
        slot = strtoul(text, &end, 16);
        if (end == text || ++count > 3)
            return CUDA_ERROR_INVALID_VALUE;
        text = end + 1;
    } while (*end == ':');
    if (count < 2)
        return CUDA_ERROR_INVALID_VALUE;
    for (int i = 0; i < device_count; i++)
        if (domain == LIMIT(PCI_DOMAIN_ID) && bus == bus_of(i) && slot == LIMIT(PCI_DEVICE_ID))
            return GIVE(device, i);
    return CUDA_ERROR_INVALID_DEVICE;
}

/* Only contexts under MPS have one. */
CUresult driver_cuDeviceGetExecAffinitySupport(int *supported, CUexecAffinityType type, CUdevice device)
{
    TRY(check_query(type == CU_EXEC_AFFINITY_TYPE_SM_COUNT ? supported : NULL, device));
    return GIVE(supported, 0);
}

/* The only notification is that of a memory budget, which Linux does not have. */
static const struct object_class notification_class = {.size = sizeof(struct object)};

CUresult driver_cuDeviceRegisterAsyncNotification(CUdevice device, CUasyncCallback callback, UNUSED void *data,
                                                  CUasyncCallbackHandle *handle)
{
    if (!device_at(device))
        return CUDA_ERROR_INVALID_DEVICE;
    if (!callback || !handle)
        return CUDA_ERROR_INVALID_VALUE;
    *handle = object_handle(object_create(&notification_class, NULL));
    return *handle ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult driver_cuDeviceUnregisterAsyncNotification(CUdevice device, CUasyncCallbackHandle handle)
{
    if (!device_at(device))
        return CUDA_ERROR_INVALID_DEVICE;
    return object_close_handle(&notification_class, handle) ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}
