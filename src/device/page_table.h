/* The side of device/extent.h that changes it. Callers take turns; kernels may read meanwhile. */
#pragma once
#include "device/extent.h"

/* A bit for each device. */
struct access {
    uint32_t read, write;
};

static inline struct access access_for(uint32_t devices)
{
    return (struct access){devices, devices};
}

/* Replaces whatever the table says of these addresses. With no reader they are unmapped. False, and nothing changed,
 * if the table is full. */
bool page_table_set(struct extent extent, struct access access);
struct access page_table_access(uint64_t address);
