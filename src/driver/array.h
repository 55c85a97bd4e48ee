/* CUDA arrays. Their memory is plain rows, at addresses that the program is never told. */
#pragma once
#include "driver/memory.h"
#include "driver/work.h"
#include "engine/builtins/textures/texture.h"

struct array {
    struct object object;
    CUDA_ARRAY3D_DESCRIPTOR shape;
    struct texel_format format;
    struct allocation *storage;
    struct texture_level layout; /* Within the storage. */
    bool is_level;               /* It and its storage belong to a mipmap. */
};

struct mipmap {
    struct object object;
    unsigned level_count;
    struct array *levels[TEXTURE_LEVELS];
};

/* These two return NULL for a bad handle. */
struct array *array_find(CUarray handle);
struct mipmap *mipmap_find(CUmipmappedArray handle);

enum ir_geometry array_geometry(const CUDA_ARRAY3D_DESCRIPTOR *shape);
/* One end of a copy, if the array holds all of it. */
CUresult array_box(CUarray handle, size_t x, size_t y, size_t z, const CUDA_MEMCPY3D *copy, struct box *box);

/* array_formats.c */

/* False if there is no such format with so many channels. */
bool format_find(CUarray_format number, unsigned channels, struct texel_format *format);
/* Whether it is one that linear memory may have, too. */
bool format_is_plain(CUarray_format number);
bool format_is_video(CUarray_format number);
bool format_of_view(CUresourceViewFormat view, struct texel_format *format);
