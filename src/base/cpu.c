#include "base/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static enum cpu_level supported_level(void)
{
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) {
        bool wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512cd");
        return wide ? CPU_AVX512 : CPU_AVX2;
    }
#endif
    return CPU_BASELINE;
}

enum cpu_level cpu_level(void)
{
    static const char *const names[CPU_LEVEL_COUNT] = {"baseline", "avx2", "avx512"};
    static _Atomic enum cpu_level known = CPU_LEVEL_COUNT;
    enum cpu_level level = atomic_load_explicit(&known, memory_order_relaxed);
    if (level == CPU_LEVEL_COUNT) {
        const char *limit = getenv("CUSIM_CPU");
        level = supported_level();
        for (enum cpu_level lower = CPU_BASELINE; limit && lower < level; lower++)
            if (!strcmp(limit, names[lower]))
                level = lower;
        atomic_store_explicit(&known, level, memory_order_relaxed);
    }
    return level;
}
