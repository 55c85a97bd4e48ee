/* Helpers for the cases of cuBLAS and its kin. Inputs are small numbers that every type holds, whose products and
 * quotients are exact, and a result is shown as a weighted sum over its whole buffer, padding included. */
#pragma once
#include <complex.h>
#include <cuComplex.h>
#include <cuda_runtime.h>
#include <math.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

static int report = STDOUT_FILENO;
#define printf(...) dprintf(report, __VA_ARGS__)

/* A call that fails is a line of the output, and the case goes on. */
#undef MUST
#define MUST(call)                                  \
    do {                                            \
        int status_ = (int)(call);                  \
        if (status_)                                \
            printf("[%.30s: %d]", #call, status_);  \
    } while (0)

#define COUNT_OF(array) (int)(sizeof(array) / sizeof((array)[0]))
#define EACH(index, count) for (int index = 0; index < (count); index++)

/* The precision in hand. PRECISIONS runs a statement for each of the four, and BY_TYPE calls that one's function. */
static cudaDataType type __attribute__((unused));
#define PRECISIONS                                                                                          \
    for (int turn_ = 0; turn_ < 4 && (type = (int[]){CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F}[turn_], 1); turn_++)
#define BY_TYPE(s, d, c, z, ...)          \
    (type == CUDA_R_32F   ? s(__VA_ARGS__) \
     : type == CUDA_R_64F ? d(__VA_ARGS__) \
     : type == CUDA_C_32F ? c(__VA_ARGS__) \
                          : z(__VA_ARGS__))

static inline cudaDataType real_of(cudaDataType whole)
{
    return whole == CUDA_C_32F ? CUDA_R_32F : whole == CUDA_C_64F ? CUDA_R_64F : whole == CUDA_C_16F ? CUDA_R_16F : whole == CUDA_C_8I ? CUDA_R_8I : whole;
}

static inline size_t size_of(cudaDataType of)
{
    cudaDataType part = real_of(of);
    size_t size = part == CUDA_R_64F || part == CUDA_R_64I ? 8 : part == CUDA_R_32F || part == CUDA_R_32I ? 4 : part == CUDA_R_16F || part == CUDA_R_16BF ? 2 : 1;
    return part == of ? size : 2 * size;
}

static inline const char *name_of(cudaDataType of)
{
    static const char *const names[] = {
        [CUDA_R_32F] = "f32", [CUDA_R_64F] = "f64", [CUDA_C_32F] = "c32", [CUDA_C_64F] = "c64", [CUDA_R_16F] = "f16", [CUDA_R_16BF] = "bf16",
        [CUDA_R_8I] = "i8", [CUDA_C_8I] = "ci8", [CUDA_R_32I] = "i32", [CUDA_R_8F_E4M3] = "e4m3", [CUDA_R_8F_E5M2] = "e5m2"};
    return names[of];
}

static inline int mantissa_bits(cudaDataType of)
{
    return of == CUDA_R_16F ? 10 : of == CUDA_R_16BF ? 7 : of == CUDA_R_8F_E4M3 ? 3 : 2;
}

static inline int exponent_bias(cudaDataType of)
{
    return (1 << (8 * size_of(of) - 2 - mantissa_bits(of))) - 1;
}

/* A narrow type takes only normal numbers that it holds exactly. */
static inline void put_real(cudaDataType part, void *host, size_t index, double value)
{
    switch (part) {
    case CUDA_R_64F: ((double *)host)[index] = value; return;
    case CUDA_R_32F: ((float *)host)[index] = (float)value; return;
    case CUDA_R_64I: ((int64_t *)host)[index] = (int64_t)value; return;
    case CUDA_R_32I: ((int32_t *)host)[index] = (int32_t)value; return;
    case CUDA_R_8I: ((int8_t *)host)[index] = (int8_t)value; return;
    default: break;
    }
    int bits = mantissa_bits(part), exponent = value ? ilogb(value) : 0;
    uint16_t code = value ? ((exponent + exponent_bias(part) - 1) << bits) + (int)ldexp(fabs(value), bits - exponent) : 0;
    code |= (value < 0) << (8 * size_of(part) - 1);
    memcpy((char *)host + index * size_of(part), &code, size_of(part));
}

static inline double get_real(cudaDataType part, const void *host, size_t index)
{
    switch (part) {
    case CUDA_R_64F: return ((const double *)host)[index];
    case CUDA_R_32F: return ((const float *)host)[index];
    case CUDA_R_64I: return (double)((const int64_t *)host)[index];
    case CUDA_R_32I: return ((const int32_t *)host)[index];
    case CUDA_R_8I: return ((const int8_t *)host)[index];
    default: break;
    }
    uint16_t code = 0;
    memcpy(&code, (const char *)host + index * size_of(part), size_of(part));
    int bits = mantissa_bits(part), sign = 1 << (8 * size_of(part) - 1), exponent = (code & (sign - 1)) >> bits;
    double magnitude = ldexp((code & ((1 << bits) - 1)) + (!!exponent << bits), exponent + !exponent - exponent_bias(part) - bits);
    return code & sign ? -magnitude : magnitude;
}

static inline void put(cudaDataType of, void *host, size_t index, double complex value)
{
    int parts = real_of(of) == of ? 1 : 2;
    EACH (part, parts)
        put_real(real_of(of), host, parts * index + part, part ? cimag(value) : creal(value));
}

static inline double complex get(cudaDataType of, const void *host, size_t index)
{
    return real_of(of) == of ? get_real(of, host, index)
                             : get_real(real_of(of), host, 2 * index) + I * get_real(real_of(of), host, 2 * index + 1);
}

static inline void *scalar_in(void *room, cudaDataType of, double complex value)
{
    put(of, room, 0, value);
    return room;
}
#define SCALAR(of, value) scalar_in(&(cuDoubleComplex){0}, of, value)

static inline void *upload(const void *host, size_t size)
{
    void *device;
    MUST(cudaMalloc(&device, size ? size : 1));
    MUST(cudaMemcpy(device, host, size, cudaMemcpyHostToDevice));
    return device;
}
#define UPLOAD(element, ...) upload((element[]){__VA_ARGS__}, sizeof((element[]){__VA_ARGS__}))

/* Valid until the next call. */
static inline void *download(const void *device, size_t size)
{
    static void *host;
    free(host);
    host = malloc(size + 1);
    MUST(cudaMemcpy(host, device, size, cudaMemcpyDeviceToHost));
    return host;
}

static uint64_t seed;

/* None is 0. */
static inline void *numbers(cudaDataType of, int count)
{
    static const double complex choices[] = {1, -1, 2, -2, 1 + I, -1 + I, 1 - I, -1 - I};
    void *host = calloc(count + 1, size_of(of));
    EACH (i, count)
        put(of, host, i, choices[next_random(&seed) % 8]);
    void *device = upload(host, count * size_of(of));
    free(host);
    return device;
}

static inline void poke(cudaDataType of, void *device, int index, double complex value)
{
    MUST(cudaMemcpy((char *)device + index * size_of(of), scalar_in(&(double complex){0}, of, value), size_of(of), cudaMemcpyHostToDevice));
}

static inline double complex peek(cudaDataType of, const void *device, int index)
{
    return get(of, download((const char *)device + index * size_of(of), size_of(of)), 0);
}

static double total;

/* Adds a buffer to the sum that show() prints. */
static inline void note(cudaDataType of, const void *device, int count)
{
    const void *host = download(device, count * size_of(of));
    EACH (i, count)
        total += (creal(get(of, host, i)) + 3 * cimag(get(of, host, i))) * (1 + i % 13);
}

/* The shift keeps sums that are round numbers away from where the last digit turns. */
static inline void show(const char *label, int digits)
{
    printf("%s %.*f", label, digits, isnan(total) ? NAN : total + pow(10, -digits) / 7);
    total = 0;
}

/* One line for a routine: the statement runs in each precision. */
#define LINE(label, digits, ...)        \
    do {                                \
        printf("%s:", label);           \
        PRECISIONS {                    \
            __VA_ARGS__;                \
            show("", digits);           \
        }                               \
        printf("\n");                   \
    } while (0)

/* Each section has a process of its own, so that a fault in one leaves the others alone. NVIDIA's libraries print their
 * complaints on standard output, so ours goes to a copy of it, and theirs to standard error. */
static inline int run_sections(void (*prepare)(void), void (*const *sections)(void))
{
    for (; *sections; sections++) {
        int status;
        if (!fork()) {
            report = dup(STDOUT_FILENO);
            dup2(STDERR_FILENO, STDOUT_FILENO);
            prepare();
            (*sections)();
            exit(0);
        }
        wait(&status);
        if (status)
            printf("a section ended with status %#x\n", status);
    }
    return 0;
}
#define RUN_SECTIONS(prepare, ...) run_sections(prepare, (void (*const[])(void)){__VA_ARGS__, NULL})
