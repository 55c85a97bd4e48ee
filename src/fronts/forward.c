#include "fronts/forward.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "api/driver.h"
#include "base/message.h"
#include "base/original.h"
#include "base/settings.h"
#include "fronts/entry.h"

static void *driver;
/* If the other driver is cusim too, the call that is being passed comes straight back, to be done here. */
static _Thread_local const struct api_function *passing;

static void open_driver(void)
{
    struct text error = {0};
    driver = original_driver(&error);
    if (!driver)
        message("%s.", text_string(&error));
    text_release(&error);
}

bool forward_takes(const struct call_event *call)
{
    return settings()->forward && passing != call->function;
}

void *forward_begin(const struct call_event *call, void *_Atomic *kept)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_driver);
    if (driver && !*kept && !(*kept = dlsym(driver, call->function->symbol)))
        message("the driver that calls are forwarded to has no %s.", call->function->symbol);
    passing = call->function;
    return *kept;
}

int forward_failure(void)
{
    return driver ? CUDA_ERROR_NOT_SUPPORTED : CUDA_ERROR_NO_DEVICE;
}

/* Most programs get the driver's functions from cuGetProcAddress, and must get ours if their calls are to be seen.
 * They keep the other driver's for a signature newer than we know, and for the door to NVIDIA's private tables. */
static void offer_own_function(const void *const *arguments)
{
    const char *name = *(const char *const *)arguments[0];
    void **function = *(void **const *)arguments[1], *own = NULL;
    int version = *(const int *)arguments[2];
    if (!name || !function || !*function || version > CUDA_VERSION || !strcmp(name, "cuGetExportTable"))
        return;
    if (!driver_cuGetProcAddress(name, &own, version, *(const cuuint64_t *)arguments[3]))
        *function = own;
}

int forward_end(const struct call_event *call, int status)
{
    passing = NULL;
    if (!status && strstr(call->function->symbol, "cuGetProcAddress"))
        offer_own_function(call->arguments);
    call_finishes(call, &status);
    return status;
}
