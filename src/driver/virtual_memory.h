/* Virtual memory management: addresses and memory that the program obtains apart, and maps onto each other. */
#pragma once
#include "driver/memory.h"

/* Of an allocation of MEMORY_MAPPED. */
const CUmemAllocationProp *mapping_properties(const struct allocation *mapping);
const struct range *mapping_reservation(const struct allocation *mapping);

static inline CUmemAccess_flags access_flags(struct access access, const struct device *device)
{
    return access.write & device_bit(device)  ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
           : access.read & device_bit(device) ? CU_MEM_ACCESS_FLAGS_PROT_READ
                                              : CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

/* Applies a description whose location is a device, to memory that is at `home`. */
CUresult access_change(struct access *access, const CUmemAccessDesc *description, CUmemLocation home);
/* Whether this model can make such shareable handles, and cusim too. */
CUresult check_handle_types(CUmemAllocationHandleType types);
