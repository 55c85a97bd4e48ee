// Lets one file be a CUDA program and an OpenCL program with the same kernels.
//
// nvcc sees all of it. For OpenCL, a C++ compiler sees the part under HOST, and that gives the part under KERNELS to
// the OpenCL runtime. The OpenCL program writes its result to the file that its argument names, and the CUDA program
// fails unless it has the same. Without an argument, a program is only timed.
#pragma once

#ifdef __OPENCL_VERSION__
#define KERNELS 1
#define GLOBAL global
#define __global__ kernel
#define __shared__ local
#define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE)
#define threadIdx ((int2)(get_local_id(0), get_local_id(1)))
#define blockIdx ((int2)(get_group_id(0), get_group_id(1)))
#define THREAD_X ((int)get_global_id(0))
#define THREAD_Y ((int)get_global_id(1))
#define atomicAdd atomic_add
#define atomicCAS atomic_cmpxchg
#define rsqrtf rsqrt
#define expf exp
#else
#define HOST 1
#include <cmath>
#include <functional>

#include "timing.h"

#ifdef __CUDACC__
#include "cuda_device.h"
#else
#include "opencl_device.h"
#endif

static std::vector<std::function<void()>> uploads;

// It has these contents at the start of every run.
template <typename Element> Buffer<Element> input(std::vector<Element> contents)
{
    Buffer<Element> buffer = allocate<Element>(contents.size());
    uploads.push_back([buffer, contents = std::move(contents)] { upload(buffer, contents); });
    return buffer;
}

template <typename Element> Buffer<Element> zeros(size_t count)
{
    return input(std::vector<Element>(count));
}

template <typename Launches> void measure(Launches launches)
{
    auto prepare = [] {
        for (auto &upload : uploads)
            upload();
    };
    print_best_time(prepare, [&] {
        launches();
        synchronize();
    });
}

// The tolerance is relative to the larger of 1 and the expected value.
template <typename Element> int agree(const char *path, Buffer<Element> buffer, size_t count, double tolerance = 0)
{
    if (!path)
        return EXIT_SUCCESS;
    std::vector<Element> result = download(buffer, count), expected(count);
    FILE *file = fopen(path, WRITES_EXPECTED ? "w" : "r");
    REQUIRE_ZERO(!file);
    if (WRITES_EXPECTED)
        return fwrite(result.data(), sizeof(Element), count, file) != count || fclose(file);
    REQUIRE_ZERO(fread(expected.data(), sizeof(Element), count, file) != count);
    for (size_t i = 0; i < count; i++) {
        double found = result[i], wanted = expected[i];
        if (!(fabs(found - wanted) <= tolerance * fmax(1, fabs(wanted)))) {
            fprintf(stderr, "element %zu is %.17g, and %.17g in OpenCL\n", i, found, wanted);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
#endif
