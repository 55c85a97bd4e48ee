#include "engine/threads.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/settings.h"

/* Compiled code spills whole warps. */
enum { STACK_SIZE = 16 << 20 };

bool thread_start(void *(*function)(void *data), void *data, const char *name)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    pthread_t thread;
    pthread_attr_t attributes;
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    bool started = !pthread_create(&thread, &attributes, function, data);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    if (started) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
    return started;
}

/* 0 if the file has no such number, as where it says "max" or -1. */
static uint64_t number_in(const char *folder, const char *name, unsigned skipped)
{
    char path[PATH_MAX], line[64] = "", *rest = line;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file) {
        (void)!fgets(line, sizeof line, file);
        fclose(file);
    }
    long long number = 0;
    for (unsigned i = 0; i <= skipped; i++)
        number = strtoll(rest, &rest, 10);
    return MAXIMUM(number, 0);
}

uint64_t processors_in_quota(const char *groups)
{
    uint64_t quota = number_in(groups, "cpu.max", 0), period = number_in(groups, "cpu.max", 1);
    if (!quota) {
        quota = number_in(groups, "cpu/cpu.cfs_quota_us", 0);
        period = number_in(groups, "cpu/cpu.cfs_period_us", 0);
    }
    return quota && period ? divide_rounding_up(quota, period) : UINT64_MAX;
}

uint32_t worker_count(void)
{
    static _Atomic uint32_t count;
    if (!count) {
        cpu_set_t allowed;
        uint64_t processors = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed),
                 quota = processors_in_quota("/sys/fs/cgroup");
        count = settings()->threads ? settings()->threads : MINIMUM(processors, quota);
    }
    return count;
}
