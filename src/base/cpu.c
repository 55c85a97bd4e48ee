#include "base/cpu.h"

#include <stdatomic.h>

#include "base/settings.h"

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
    static _Atomic enum cpu_level known = CPU_LEVEL_COUNT;
    enum cpu_level level = atomic_load_explicit(&known, memory_order_relaxed);
    if (level == CPU_LEVEL_COUNT) {
        level = MINIMUM(supported_level(), settings()->cpu);
        atomic_store_explicit(&known, level, memory_order_relaxed);
    }
    return level;
}
