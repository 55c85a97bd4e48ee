// cuFFT's plans for several GPUs: sizes, layouts, formats and statuses. A plan may name one GPU many times.
// build: cc -O1 -I$INC $SRC -o $EXE -lcudart -lm -lcufft
#include <cufftXt.h>

#include "numerical.h"

enum { NATURAL = CUFFT_XT_FORMAT_INPLACE, SHUFFLED = CUFFT_XT_FORMAT_INPLACE_SHUFFLED, ROOM = 1 << 15 };
static int gpus[32];
static size_t sizes[32];
static double complex whole[ROOM];
static cufftHandle plan;

static void prepare(void)
{
    type = CUDA_C_64F;
}

static int make(int count, cufftType kind, int batch, int *sides)
{
    MUST(cufftCreate(&plan));
    MUST(cufftXtSetGPUs(plan, count, gpus));
    return cufftMakePlanMany(plan, 1 + !!sides[1] + !!sides[2], sides, NULL, 1, 0, NULL, 1, 0, kind, batch, sizes);
}
#define MAKE(count, kind, batch, ...) make(count, kind, batch, (int[3]){__VA_ARGS__})

static cudaLibXtDesc *allocate(int format)
{
    cudaLibXtDesc *data;
    MUST(cufftXtMalloc(plan, &data, format));
    EACH (gpu, data->descriptor->nGPUs)
        if (data->descriptor->size[gpu])
            MUST(cudaMemset(data->descriptor->data[gpu], 0, data->descriptor->size[gpu]));
    return data;
}

static int fill(cudaLibXtDesc *data)
{
    seed = 0;
    EACH (i, ROOM)
        whole[i] = next_random(&seed) % 5 - 2.0 + (next_random(&seed) % 3 - 1.0) * I;
    return cufftXtMemcpy(plan, data, whole, CUFFT_COPY_HOST_TO_DEVICE);
}

/* After a transform, only the first elements of a piece are sure to hold data. */
static void show_pieces(const char *label, const cudaLibXtDesc *data, int most)
{
    printf(" %s in %d:", label, data->subFormat);
    EACH (gpu, data->descriptor->nGPUs) {
        int count = data->descriptor->size[gpu] / sizeof *whole;
        note(type, data->descriptor->data[gpu], count < most ? count : most);
        show("", 2);
    }
}

static void tell_formats(int direction, int sure)
{
    EACH (format, 5) {
        cudaLibXtDesc *data;
        int status = cufftXtMalloc(plan, &data, format);
        printf("  format %d -> %d", format, status);
        if (!status) {
            EACH (gpu, data->descriptor->nGPUs)
                printf(" %zu", data->descriptor->size[gpu]);
            bool has_room = data->descriptor->size[0];
            MUST(cufftXtFree(data));
            if (has_room && !(status = fill(data = allocate(format)))) {
                show_pieces("given", data, ROOM);
                MUST(cufftXtExecDescriptor(plan, data, data, direction));
                if (sure)
                    show_pieces("result", data, sure);
            }
            printf(" -> %d", status);
        }
        printf("\n");
    }
}
#define LAYOUT(call, direction, sure) (SHOW(call), tell_formats(direction, sure))

static void layouts(void)
{
    LAYOUT(MAKE(2, CUFFT_Z2Z, 1, 64), CUFFT_FORWARD, ROOM);
    LAYOUT(MAKE(2, CUFFT_Z2Z, 1, 8192), CUFFT_INVERSE, ROOM);
    LAYOUT(MAKE(4, CUFFT_Z2Z, 1, 2048), CUFFT_FORWARD, ROOM);
    LAYOUT(MAKE(8, CUFFT_Z2Z, 1, 512), CUFFT_FORWARD, ROOM);
    LAYOUT(MAKE(2, CUFFT_Z2Z, 1, 33, 35), CUFFT_FORWARD, 500);
    LAYOUT(MAKE(3, CUFFT_Z2Z, 1, 32, 34, 5), CUFFT_INVERSE, 1700);
    LAYOUT(MAKE(2, CUFFT_Z2Z, 1, 32, 1, 37), CUFFT_FORWARD, 500);
    LAYOUT(MAKE(2, CUFFT_D2Z, 1, 33, 36), CUFFT_FORWARD, 290);
    LAYOUT(MAKE(2, CUFFT_Z2D, 1, 33, 36), CUFFT_INVERSE, 0);
    LAYOUT(MAKE(2, CUFFT_D2Z, 1, 33, 35, 7), CUFFT_FORWARD, 2200);
    LAYOUT(MAKE(2, CUFFT_Z2Z, 5, 4, 6), CUFFT_FORWARD, ROOM);
    LAYOUT(MAKE(4, CUFFT_Z2Z, 3, 10), CUFFT_FORWARD, ROOM);
}

static void factors(void)
{
    for (int count = 2; count <= 16; count *= 2) {
        printf("%d GPUs:", count);
        for (int shift = 10; shift < 22; shift++) {
            cufftXt1dFactors answer = {0};
            MUST(MAKE(count, CUFFT_C2C, 1, 1 << shift));
            MUST(cufftXtQueryPlan(plan, &answer, CUFFT_QUERY_1D_FACTORS));
            printf(" %lld/%lld/%x", answer.stringCount, answer.factor2, (unsigned)hash_bytes(&answer, sizeof answer) & 0xfff);
            MUST(cufftDestroy(plan));
        }
        printf("\n");
    }
}

static void between_devices(void)
{
    EACH (rank, 2) {
        MUST(rank ? MAKE(2, CUFFT_Z2Z, 1, 32, 34) : MAKE(2, CUFFT_Z2Z, 1, 256));
        cudaLibXtDesc *data = allocate(NATURAL), *copy = allocate(NATURAL);
        MUST(fill(data));
        SHOW(cufftXtMemcpy(plan, copy, data, CUFFT_COPY_DEVICE_TO_DEVICE));
        SHOW(cufftXtExecDescriptorZ2Z(plan, data, data, CUFFT_FORWARD));
        SHOW(cufftXtMemcpy(plan, allocate(SHUFFLED), data, CUFFT_COPY_DEVICE_TO_DEVICE));
        SHOW(cufftXtMemcpy(plan, copy, data, CUFFT_COPY_DEVICE_TO_DEVICE));
        show_pieces("sorted", copy, ROOM);
        SHOW(cufftXtExecDescriptorZ2Z(plan, data, data, CUFFT_INVERSE));
        SHOW(cufftXtMemcpy(plan, whole, data, CUFFT_COPY_DEVICE_TO_HOST));
        note(type, upload(whole, sizeof whole), ROOM);
        show(" on the host", 2);
        SHOW(cufftXtExecDescriptorZ2Z(plan, copy, allocate(NATURAL), CUFFT_INVERSE));
    }
}

static void batches(void)
{
    MUST(MAKE(2, CUFFT_D2Z, 3, 10));
    cudaLibXtDesc *real = allocate(CUFFT_XT_FORMAT_INPUT), *spectra = allocate(CUFFT_XT_FORMAT_OUTPUT);
    MUST(fill(real));
    MUST(cufftXtExecDescriptorD2Z(plan, real, spectra));
    show_pieces("out of place", spectra, ROOM);
    MUST(MAKE(2, CUFFT_Z2D, 3, 10));
    MUST(cufftXtExecDescriptorZ2D(plan, spectra, real));
    show_pieces("and back", real, ROOM);
    printf("\n");
    MUST(cufftCreate(&plan));
    MUST(cufftXtSetGPUs(plan, 2, gpus));
    SHOW(cufftMakePlanMany(plan, 1, (int[]){8}, (int[]){8}, 2, 16, (int[]){8}, 2, 16, CUFFT_Z2Z, 3, sizes));
    tell_formats(CUFFT_FORWARD, ROOM);
}

static void refused_plans(void)
{
    SHOW(MAKE(2, CUFFT_C2C, 1, 32));
    SHOW(MAKE(2, CUFFT_C2C, 1, 96));
    SHOW(MAKE(2, CUFFT_R2C, 1, 128));
    SHOW(MAKE(3, CUFFT_C2C, 1, 1024));
    SHOW(MAKE(8, CUFFT_C2C, 1, 64));
    SHOW(MAKE(2, CUFFT_C2C, 1, 32, 31));
    SHOW(MAKE(2, CUFFT_C2C, 1, 31, 32, 32));
    MUST(cufftCreate(&plan));
    SHOW(cufftXtSetGPUs(plan, 1, gpus));
    SHOW(cufftXtSetGPUs(plan, 17, gpus));
    SHOW(cufftXtSetGPUs(plan, 2, NULL));
    SHOW(cufftXtSetGPUs(plan, 2, (int[]){0, 99}));
    SHOW(cufftXtSetGPUs(plan + 99, 2, gpus));
    SHOW(cufftXtSetGPUs(plan, 2, gpus));
    SHOW(cufftXtMalloc(plan, &(cudaLibXtDesc *){0}, NATURAL));
    SHOW(cufftXtMakePlanMany(plan, 1, (long long[]){64}, NULL, 1, 0, CUDA_C_16F, NULL, 1, 0, CUDA_C_16F, 2, sizes, CUDA_C_16F));
}

static void misuse(void)
{
    MUST(MAKE(2, CUFFT_Z2Z, 1, 32, 32));
    cudaLibXtDesc *data = allocate(NATURAL);
    SHOW(cufftXtSetGPUs(plan, 2, gpus));
    SHOW(cufftXtFree(NULL));
    SHOW(cufftXtMemcpy(plan, data, whole, CUFFT_COPY_UNDEFINED));
}

int main(void)
{
    return RUN_SECTIONS(prepare, layouts, factors, between_devices, batches, refused_plans, misuse);
}
