/* What the kinds of copy and fill share. */
#pragma once
#include "driver/work.h"

/* Copies as the program asked. A NULL handle is the default stream. */
CUresult copy_submit(const CUDA_MEMCPY3D *description, CUstream handle, bool synchronous);
CUDA_MEMCPY3D copy_of_row(CUmemorytype to_type, uint64_t to, CUmemorytype from_type, uint64_t from, size_t size);
/* Sets a box's host address and kind, if all of the bytes are in an allocation. `role` names them in a message. */
CUresult box_locate(struct box *box, const char *role, uint64_t address, uint64_t size, bool write);
/* Whether the program has asked that synchronous calls on this memory always wait. */
bool transfer_must_wait(const struct context *context, CUdeviceptr address);

/* In a batch, each attribute holds from its first item up to that of the next. */
bool batch_indices_are_valid(const size_t *firsts, size_t first_count, size_t count);

/* Initializers for a CUDA_MEMCPY3D, from any of the structures that name their members alike. */
#define COPY_END_2D(copy, end)                                                                                    \
    .end##XInBytes = (copy)->end##XInBytes, .end##Y = (copy)->end##Y, .end##MemoryType = (copy)->end##MemoryType, \
    .end##Host = (copy)->end##Host, .end##Device = (copy)->end##Device, .end##Array = (copy)->end##Array,         \
    .end##Pitch = (copy)->end##Pitch
#define COPY_FIELDS_2D(copy) \
    COPY_END_2D(copy, src), COPY_END_2D(copy, dst), .WidthInBytes = (copy)->WidthInBytes, .Height = (copy)->Height
#define COPY_FIELDS_3D(copy)                                                                              \
    COPY_FIELDS_2D(copy), .srcZ = (copy)->srcZ, .srcLOD = (copy)->srcLOD, .srcHeight = (copy)->srcHeight, \
        .dstZ = (copy)->dstZ, .dstLOD = (copy)->dstLOD, .dstHeight = (copy)->dstHeight, .Depth = (copy)->Depth
