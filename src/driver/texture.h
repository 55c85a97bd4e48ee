/* Texture and surface objects, and the references that came before them. */
#pragma once
#include "driver/array.h"
#include "driver/module.h"

/* What the program has asked for. */
struct texture_request {
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC sampling;
    CUDA_RESOURCE_VIEW_DESC view; /* Zeros for none. */
    /* A reference keeps its format from one binding to the next. */
    CUarray_format format;
    unsigned channels;
};

/* Kernels know it by its number. As on a GPU, they can use it after it is closed, until the number is given again. */
struct binding {
    struct object object;
    struct binding_table *table;
    uint32_t number;
    const struct ptx_symbol *symbol; /* Of a module's reference. */
    struct texture_request request;
    struct texture texture;
};

extern const struct object_class binding_class;

CUresult binding_create(struct context *context, const struct texture_request *request, const struct texture *texture,
                        struct binding **result);

bool sampling_is_valid(const CUDA_TEXTURE_DESC *sampling);
/* Checks a request, and fills in all of the texture. */
CUresult texture_describe(const struct texture_request *request, enum texture_role role, struct texture *texture);

/* Gives a .texref or a .surfref its number, as its address. */
CUresult reference_create(struct module *module, const struct ptx_symbol *symbol);
