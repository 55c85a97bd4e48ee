/* cuGetProcAddress: from a function's name and a CUDA version to the symbol with that version's signature. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "api/driver.h"

/* The signatures of one name are listed newest first. */
static const struct signature {
    const char *name, *symbol;
    int since;
    bool per_thread;
} signatures[] = {
#include "api/signatures.inc"
};

static const char *find_symbol(const char *name, int version, bool per_thread, CUdriverProcAddressQueryResult *result)
{
    const char *plain = NULL;
    *result = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    for (const struct signature *signature = signatures; signature < signatures + COUNT_OF(signatures); signature++) {
        if (strcmp(signature->name, name) != 0)
            continue;
        *result = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
        if (signature->since > version)
            continue;
        if (signature->per_thread == per_thread)
            return signature->symbol;
        if (!signature->per_thread && !plain)
            plain = signature->symbol;
    }
    return plain;
}

/* The front beside this library. Under a sanitizer, which intercepts dlopen, $ORIGIN would be the sanitizer's folder.
 */
static void *open_front(void)
{
    Dl_info own;
    char path[PATH_MAX];
    if (!dladdr(signatures, &own))
        return NULL;
    int folder_length = (int)(basename(own.dli_fname) - own.dli_fname);
    (void)snprintf(path, sizeof path, "%.*slibcuda.so.1", folder_length, own.dli_fname);
    return dlopen(path, RTLD_LAZY | RTLD_NODELETE);
}

/* The front's own export, since clients compare it with what dlsym gives them. */
static void *exported_address(const char *symbol)
{
    void *front = open_front();
    if (!front)
        return NULL;
    void *address = dlsym(front, symbol);
    dlclose(front);
    return address;
}

CUresult driver_cuGetProcAddress_v2(const char *symbol, void **pfn, int cudaVersion, cuuint64_t flags,
                                    CUdriverProcAddressQueryResult *symbolStatus)
{
    if (!symbol || !pfn || cudaVersion / 1000 > CUDA_VERSION / 1000 ||
        flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)
        return CUDA_ERROR_INVALID_VALUE;
    bool per_thread = flags == CU_GET_PROC_ADDRESS_DEFAULT ? api_default_stream() == CU_STREAM_PER_THREAD
                                                           : flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    CUdriverProcAddressQueryResult result;
    const char *found = find_symbol(symbol, cudaVersion, per_thread, &result);
    *pfn = found ? exported_address(found) : NULL;
    if (found && !*pfn)
        return CUDA_ERROR_SHARED_OBJECT_INIT_FAILED;
    if (symbolStatus)
        *symbolStatus = found ? CU_GET_PROC_ADDRESS_SUCCESS : result;
    return CUDA_SUCCESS;
}

CUresult driver_cuGetProcAddress(const char *symbol, void **pfn, int cudaVersion, cuuint64_t flags)
{
    CUresult status = driver_cuGetProcAddress_v2(symbol, pfn, cudaVersion, flags, NULL);
    return !status && !*pfn ? CUDA_ERROR_NOT_FOUND : status;
}
