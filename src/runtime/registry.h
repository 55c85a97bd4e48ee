/* The kernels and variables that a program registers before main, found by their addresses on the host. */
#pragma once
#include "runtime/runtime.h"

/* `stub` is a kernel's address on the host. */
cudaError_t registry_kernel(const void *stub, CUkernel *kernel);
/* In the current context. A handle of the driver may stand in for a stub. */
cudaError_t registry_function(const void *stub, CUfunction *function);
/* The way back. A function that was never registered stands for itself. */
const void *registry_stub(CUfunction function);

cudaError_t registry_variable(const void *shadow, CUdeviceptr *address, size_t *size);

#if CUDART_VERSION < 12000
/* What the runtime keeps about a texture reference besides the program's own structure. */
struct texture_binding {
    bool reads_normalized, bound;
    size_t offset;
    struct cudaResourceDesc resource;
};

cudaError_t registry_texture(const void *shadow, CUtexref *texture, struct texture_binding **binding);
/* Visits the bound texture references of a kernel's image. */
cudaError_t registry_visit_textures(const void *stub, cudaError_t (*visit)(const void *shadow));
cudaError_t registry_surface(const void *shadow, CUsurfref *surface);
#endif
