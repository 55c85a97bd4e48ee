#include "base/settings.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct settings current = {.device = "h100", .devices = 1};

static void read_variables(void)
{
    const char *engine = getenv("CUSIM_ENGINE"), *threads = getenv("CUSIM_THREADS"), *device = getenv("CUSIM_DEVICE");
    if (engine)
        current.engine = !strcmp(engine, "jit")           ? ENGINE_JIT
                         : !strcmp(engine, "interpreter") ? ENGINE_INTERPRETER
                                                          : ENGINE_AUTO;
    current.threads = threads ? strtoul(threads, NULL, 10) : 0;
    current.device = device ? device : current.device;
    current.quiet = getenv("CUSIM_QUIET");
    current.stats = getenv("CUSIM_STATS");
    current.dump = getenv("CUSIM_DUMP");
}

const struct settings *settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_variables);
    return &current;
}
