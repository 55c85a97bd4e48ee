/* cuGetExportTable hands out private tables, by which NVIDIA's runtime checks that the driver is NVIDIA's. cusim
 * never answers it, and tells the user what to do instead. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <stdatomic.h>
#include <string.h>

#include "api/driver.h"
#include "base/message.h"

static atomic_flag advised = ATOMIC_FLAG_INIT;

static bool is_named(const char *path, const char *prefix)
{
    return strncmp(basename(path), prefix, strlen(prefix)) == 0;
}

/* The nearest file on the stack that is neither cusim nor a sanitizer's interceptor of backtrace(). */
static const char *calling_file(void)
{
    void *frames[16];
    int count = backtrace(frames, COUNT_OF(frames));
    Dl_info own, frame;
    bool inside = false;
    dladdr(&advised, &own);
    for (int i = 0; i < count && dladdr(frames[i], &frame); i++) {
        if (frame.dli_fbase == own.dli_fbase)
            inside = true;
        else if (inside)
            return frame.dli_fname;
    }
    return program_invocation_name;
}

CUresult driver_cuGetExportTable(const void **table, const CUuuid *identifier)
{
    if (!table || !identifier)
        return CUDA_ERROR_INVALID_VALUE;
    *table = NULL;
    const char *file = calling_file();
    bool manages_without = is_named(file, "libnvrtc") || is_named(file, "libnvJitLink");
    if (manages_without || atomic_flag_test_and_set(&advised))
        return CUDA_ERROR_NOT_SUPPORTED;
    if (is_named(file, "libcudart"))
        message("%s is NVIDIA's runtime, loaded ahead of cusim's (by DT_RPATH or its full path), and it does not run "
                "on cusim. Run the program with 'cusim run --redirect'.",
                file);
    else
        message("%s embeds NVIDIA's static CUDA runtime, which does not run on cusim. Rebuild it with "
                "'nvcc -cudart shared -lineinfo', or unchanged under 'cusim run -- make' (CMake: in a fresh build "
                "folder).",
                file);
    return CUDA_ERROR_NOT_SUPPORTED;
}
