/* The devices that this process sees. They are all of one model. */
#pragma once
#include "base/settings.h"
#include "device/model.h"
#include "device/zone.h"
#include "driver/driver.h"

struct device {
    int ordinal;
    unsigned card; /* Its place in the machine, whatever CUDA_VISIBLE_DEVICES says. */
    struct zone memory;
    struct context *primary;
    unsigned primary_users;
    uint32_t peers; /* A bit for each other device whose kernels may use its memory. */
    unsigned primary_flags;
    unsigned active_contexts;
    CUresult fault;     /* Sticky, in all of its contexts. */
    bool fault_noticed; /* As on a GPU, calls go on succeeding until one waits or asks. */
    _Atomic bool cancelled;
};

/* These do not change after cuInit. */
extern struct model model;
extern int device_count;
extern bool launches_block;

#define LIMIT(name) ((uint32_t)model.attributes[ATTRIBUTE_##name])

CUresult devices_discover(void);
/* NULL if there is no such device. */
struct device *device_at(int ordinal);

static inline uint32_t device_bit(const struct device *device)
{
    return 1U << device->ordinal;
}

static inline uint32_t all_devices(void)
{
    return (1U << device_count) - 1;
}

bool device_can_reach(const struct device *device, const struct device *peer);
/* Whether this is the host, or one of its NUMA nodes. */
bool location_is_host(CUmemLocation location);
/* NULL unless this is a device that exists. */
struct device *location_device(CUmemLocation location);
