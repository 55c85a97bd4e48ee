/* The driver reads its settings once, and a fault is final, so each of its tests runs in a process of its own. */
#pragma once
#include <cuda.h>

#include "base/common.h"
#include "unit.h"

#define OK(call) assert_int_equal(call, CUDA_SUCCESS)
#define FAILS(call, status) assert_int_equal(call, CUDA_ERROR_##status)

/* A test that starts with these variables set, and with the first device's primary context current. */
#define DRIVER_TEST(name, ...)                                                    \
    static void name##_body(void);                                                \
    TEST(name)                                                                    \
    {                                                                             \
        run_in_process(name##_body, (char *[]){__VA_ARGS__ __VA_OPT__(, ) NULL}); \
    }                                                                             \
    static void name##_body(void)

void run_in_process(void (*body)(void), char **variables);
/* Makes a device's primary context current. */
CUcontext use_device(CUdevice device);
/* Asserts that the driver's last message contains this. */
void assert_said(const char *part);

/* append(address, digit) multiplies the word there by 10 and adds the digit. */
extern const char append_ptx[];
CUfunction load_append(void);
CUresult append(CUfunction function, CUdeviceptr address, unsigned digit, CUstream stream);
CUdeviceptr new_word(unsigned value);
unsigned word_at(CUdeviceptr address);

/* Keeps a stream from going on, until release_streams(). */
void hold_stream(CUstream stream);
void release_streams(void);
