/* A large library registers hundreds of images and many thousands of kernels as it loads, so registering only links
 * a record into a list. The index is built at the first look-up, and an image goes to the driver at its first use. */
#include "runtime/registry.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/message.h"
#include "events/events.h"

enum symbol_kind { SYMBOL_KERNEL, SYMBOL_VARIABLE, SYMBOL_MANAGED, SYMBOL_TEXTURE, SYMBOL_SURFACE };

struct symbol {
    enum symbol_kind kind;
    const void *host; /* For a managed variable, the pointer through which the host reaches it. */
    const char *name;
    struct image *image;
    struct symbol *next;
    CUkernel kernel;
#if CUDART_VERSION < 12000
    struct texture_binding binding;
#endif
};

struct image {
    void *wrapper;   /* First: generated code takes the image for a pointer to this. */
    uint64_t number; /* In the order of registration. */
    CUlibrary library;
    struct symbol *symbols;
    struct image *next, **link;
    bool has_textures;
};

static struct {
    /* Recursive, since a failed load calls the log's callbacks, and one that exits unregisters every image. */
    pthread_mutex_t lock;
    struct image *images;
    uint64_t registrations;
    struct arena arena;
    struct map index; /* From an address on the host to its symbol. */
    bool indexed;
} registry = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

/* A forked child unregisters at its exit, and the thread that held the lock did not come along. */
static void renew_lock(void)
{
    registry.lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, renew_lock);
}

static void lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&registry.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&registry.lock);
}

static void index_address(const void *host, struct symbol *symbol)
{
    void **place = map_place(&registry.arena, &registry.index, &host, sizeof host);
    /* Images that instantiate the same template share its stub. It keeps to one, and so to one set of variables. */
    const struct symbol *rival = *place;
    if (!rival || rival->image->number > symbol->image->number)
        *place = symbol;
}

static void index_symbol(void *data)
{
    struct symbol *symbol = data;
    index_address(symbol->host, symbol);
    if (symbol->kind == SYMBOL_MANAGED && *(void *const *)symbol->host)
        index_address(*(void *const *)symbol->host, symbol);
}

static void update_index(struct symbol *symbol)
{
    registry.indexed = registry.indexed && arena_try(&registry.arena, index_symbol, symbol) == ARENA_DONE;
}

static cudaError_t refresh_index(void)
{
    if (registry.indexed)
        return cudaSuccess;
    arena_release(&registry.arena);
    registry.index = (struct map){0};
    registry.indexed = true;
    for (struct image *image = registry.images; image; image = image->next)
        for (struct symbol *symbol = image->symbols; symbol; symbol = symbol->next)
            update_index(symbol);
    return registry.indexed ? cudaSuccess : cudaErrorMemoryAllocation;
}

void **runtime___cudaRegisterFatBinary(void *wrapper)
{
    struct image *image = malloc(sizeof *image);
    if (!image)
        return NULL;
    lock();
    *image = (struct image){
        .wrapper = wrapper, .number = registry.registrations++, .next = registry.images, .link = &registry.images};
    if (image->next)
        image->next->link = &image->next;
    registry.images = image;
    unlock();
    return &image->wrapper;
}

void runtime___cudaRegisterFatBinaryEnd(UNUSED void **handle)
{
}

void runtime___cudaUnregisterFatBinary(void **handle)
{
    struct image *image = (struct image *)handle;
    if (!image)
        return;
    lock();
    *image->link = image->next;
    if (image->next)
        image->next->link = image->link;
    registry.indexed = false;
    unlock();
    if (image->library)
        cuLibraryUnload(image->library);
    for (struct symbol *symbol = image->symbols, *next; symbol; symbol = next) {
        next = symbol->next;
        free(symbol);
    }
    free(image);
}

/* Registration cannot report that memory ran out. The symbol is then unknown to the calls that name it. */
static void add_symbol(void **handle, struct symbol description)
{
    struct image *image = (struct image *)handle;
    struct symbol *symbol = image ? malloc(sizeof *symbol) : NULL;
    if (!symbol) {
        message("the host ran out of memory while the program registered %s, which cannot be used", description.name);
        return;
    }
    lock();
    *symbol = description;
    symbol->image = image;
    symbol->next = image->symbols;
    image->symbols = symbol;
    image->has_textures |= symbol->kind == SYMBOL_TEXTURE;
    update_index(symbol);
    unlock();
}

void runtime___cudaRegisterFunction(void **handle, const char *stub, UNUSED char *label, const char *name,
                                    UNUSED int thread_limit, UNUSED uint3 *thread, UNUSED uint3 *block,
                                    UNUSED dim3 *block_size, UNUSED dim3 *grid_size, UNUSED int *warp_size)
{
    add_symbol(handle, (struct symbol){.kind = SYMBOL_KERNEL, .host = stub, .name = name});
}

void runtime___cudaRegisterVar(void **handle, char *shadow, UNUSED char *label, const char *name, UNUSED int external,
                               UNUSED size_t size, UNUSED int constant, UNUSED int global)
{
    add_symbol(handle, (struct symbol){.kind = SYMBOL_VARIABLE, .host = shadow, .name = name});
}

void runtime___cudaRegisterManagedVar(void **handle, void **pointer, UNUSED char *label, const char *name,
                                      UNUSED int external, UNUSED size_t size, UNUSED int constant, UNUSED int global)
{
    add_symbol(handle, (struct symbol){.kind = SYMBOL_MANAGED, .host = pointer, .name = name});
}

static cudaError_t load(struct image *image)
{
    CUlibraryOption option = CU_LIBRARY_BINARY_IS_PRESERVED;
    void *yes = (void *)1;
    if (image->library)
        return cudaSuccess;
    return runtime_status(cuLibraryLoadData(&image->library, image->wrapper, NULL, NULL, 0, &option, &yes, 1));
}

static cudaError_t load_symbol(const void *host, enum symbol_kind kind, struct symbol **found)
{
    *found = NULL;
    TRY(refresh_index());
    struct symbol *symbol = map_find(&registry.index, &host, sizeof host);
    if (!symbol || (symbol->kind == SYMBOL_MANAGED ? SYMBOL_VARIABLE : symbol->kind) != kind)
        return cudaSuccess;
    PUBLISH(symbol_found, host, symbol->name);
    TRY(load(symbol->image));
    if (kind == SYMBOL_KERNEL && !symbol->kernel)
        TRY(cuLibraryGetKernel(&symbol->kernel, symbol->image->library, symbol->name));
    *found = symbol;
    return cudaSuccess;
}

/* The symbol, with its image loaded, or NULL if the program registered none of that kind there. */
static cudaError_t find(const void *host, enum symbol_kind kind, struct symbol **found)
{
    lock();
    cudaError_t status = load_symbol(host, kind, found);
    unlock();
    return status;
}

static cudaError_t place_managed_variables(struct image *image)
{
    TRY(load(image));
    for (struct symbol *symbol = image->symbols; symbol; symbol = symbol->next) {
        CUdeviceptr address;
        if (symbol->kind != SYMBOL_MANAGED)
            continue;
        TRY(cuLibraryGetManaged(&address, NULL, image->library, symbol->name));
        *(void **)symbol->host = device_pointer(address);
        update_index(symbol);
    }
    return cudaSuccess;
}

char runtime___cudaInitModule(void **handle)
{
    cudaError_t status = handle ? runtime_require_context() : cudaErrorMemoryAllocation;
    if (!status) {
        lock();
        status = place_managed_variables((struct image *)handle);
        unlock();
    }
    if (status) {
        message("the program is about to use a __managed__ variable that could not be created: %s.",
                runtime_cudaGetErrorString(status));
        runtime_note_error(status);
    }
    return (char)!status;
}

cudaError_t registry_kernel(const void *stub, CUkernel *kernel)
{
    struct symbol *symbol;
    TRY(find(stub, SYMBOL_KERNEL, &symbol));
    if (!symbol)
        return cudaErrorInvalidDeviceFunction;
    *kernel = symbol->kernel;
    return cudaSuccess;
}

cudaError_t registry_function(const void *stub, CUfunction *function)
{
    struct symbol *symbol;
    TRY(find(stub, SYMBOL_KERNEL, &symbol));
    if (symbol)
        return runtime_status(cuKernelGetFunction(function, symbol->kernel));
    if (!stub || CUDART_VERSION < 12000)
        return cudaErrorInvalidDeviceFunction;
    if (cuKernelGetFunction(function, (CUkernel)stub))
        *function = (CUfunction)stub;
    return cudaSuccess;
}

static const void *search_stubs(CUfunction function, const char *name)
{
    for (const struct image *image = registry.images; image; image = image->next) {
        for (const struct symbol *symbol = image->library ? image->symbols : NULL; symbol; symbol = symbol->next) {
            CUfunction candidate;
            if (symbol->kernel && strcmp(symbol->name, name) == 0 && !cuKernelGetFunction(&candidate, symbol->kernel) &&
                candidate == function)
                return symbol->host;
        }
    }
    return function;
}

const void *registry_stub(CUfunction function)
{
    const char *name;
    if (cuFuncGetName(&name, function))
        return function;
    lock();
    const void *stub = search_stubs(function, name);
    unlock();
    return stub;
}

static void explain_unknown_variable(const void *shadow)
{
    message("%p is not a __device__, __constant__ or __managed__ variable. Pass the variable itself, not its name or "
            "its address on the device. To get a __device__ function's address, store it in a __device__ pointer "
            "variable and copy from that.",
            shadow);
}

cudaError_t registry_variable(const void *shadow, CUdeviceptr *address, size_t *size)
{
    struct symbol *symbol;
    TRY(find(shadow, SYMBOL_VARIABLE, &symbol));
    if (!symbol) {
        explain_unknown_variable(shadow);
        return cudaErrorInvalidSymbol;
    }
    CUlibrary library = symbol->image->library;
    CUresult status = symbol->kind == SYMBOL_MANAGED ? cuLibraryGetManaged(address, size, library, symbol->name)
                                                     : cuLibraryGetGlobal(address, size, library, symbol->name);
    return status == CUDA_ERROR_NOT_FOUND ? cudaErrorInvalidSymbol : runtime_status(status);
}

#if CUDART_VERSION < 12000
/* Here the label is the name in the PTX, and `name` is the one in C++. */
void runtime___cudaRegisterTexture(void **handle, const struct textureReference *shadow, const void **label,
                                   UNUSED const char *name, UNUSED int dimensions, int normalized, UNUSED int external)
{
    add_symbol(handle, (struct symbol){.kind = SYMBOL_TEXTURE,
                                       .host = shadow,
                                       .name = (const char *)label,
                                       .binding.reads_normalized = normalized});
}

void runtime___cudaRegisterSurface(void **handle, const struct surfaceReference *shadow, const void **label,
                                   UNUSED const char *name, UNUSED int dimensions, UNUSED int external)
{
    add_symbol(handle, (struct symbol){.kind = SYMBOL_SURFACE, .host = shadow, .name = (const char *)label});
}

cudaError_t registry_texture(const void *shadow, CUtexref *texture, struct texture_binding **binding)
{
    struct symbol *symbol;
    CUmodule module;
    TRY(find(shadow, SYMBOL_TEXTURE, &symbol));
    if (!symbol)
        return cudaErrorInvalidTexture;
    *binding = &symbol->binding;
    TRY(cuLibraryGetModule(&module, symbol->image->library));
    return runtime_status(cuModuleGetTexRef(texture, module, symbol->name));
}

cudaError_t registry_visit_textures(const void *stub, cudaError_t (*visit)(const void *shadow))
{
    struct symbol *kernel;
    TRY(find(stub, SYMBOL_KERNEL, &kernel));
    if (!kernel || !kernel->image->has_textures)
        return cudaSuccess;
    for (const struct symbol *symbol = kernel->image->symbols; symbol; symbol = symbol->next)
        if (symbol->kind == SYMBOL_TEXTURE && symbol->binding.bound)
            TRY(visit(symbol->host));
    return cudaSuccess;
}

cudaError_t registry_surface(const void *shadow, CUsurfref *surface)
{
    struct symbol *symbol;
    CUmodule module;
    TRY(find(shadow, SYMBOL_SURFACE, &symbol));
    if (!symbol)
        return cudaErrorInvalidSurface;
    TRY(cuLibraryGetModule(&module, symbol->image->library));
    return runtime_status(cuModuleGetSurfRef(surface, module, symbol->name));
}
#endif
