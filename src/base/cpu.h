/* One build for every CPU: hot loops are compiled once for each width of vector, and chosen at run time.
 * The compiler's own target_clones would do, but its resolvers run before the host's sanitizers are ready. */
#pragma once
#include "base/common.h"

enum cpu_level { CPU_BASELINE, CPU_AVX2, CPU_AVX512, CPU_LEVEL_COUNT };

/* The best that this CPU runs, but no more than CUSIM_CPU allows. */
enum cpu_level cpu_level(void);

#if defined(__x86_64__)
#define CPU_TARGET_AVX2 __attribute__((target("avx2,fma,f16c,bmi,bmi2,popcnt")))
#define CPU_TARGET_AVX512 \
    __attribute__((target("avx2,fma,f16c,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl,avx512cd")))
#else
#define CPU_TARGET_AVX2
#define CPU_TARGET_AVX512
#endif

/* Heads the definition of a void function. Call it as name_versions[cpu_level()](arguments). */
// clang-format off
#define CPU_VERSIONS(name, parameters, arguments) \
    ALWAYS_INLINE void name parameters; \
    static void name##_baseline parameters { name arguments; } \
    CPU_TARGET_AVX2 static void name##_avx2 parameters { name arguments; } \
    CPU_TARGET_AVX512 static void name##_avx512 parameters { name arguments; } \
    static __typeof__(name) *const name##_versions[CPU_LEVEL_COUNT] = {name##_baseline, name##_avx2, name##_avx512}; \
    ALWAYS_INLINE void name parameters
// clang-format on
