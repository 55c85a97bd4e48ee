// CUDA 11's texture and surface references.
#include "case.h"

texture<int, 1> line;
texture<unsigned char, 2, cudaReadModeNormalizedFloat> picture;
surface<void, 2> canvas;
__managed__ float results[4];

__global__ void fetch(int offset) { results[threadIdx.x] = tex1Dfetch(line, offset + threadIdx.x); }
__global__ void sample() { results[threadIdx.x] = tex2D(picture, threadIdx.x + 0.75f, 1.5f); }
__global__ void paint() { surf2Dwrite((unsigned char)255, canvas, threadIdx.x, 1); }

static void report(const char *label) {
    MUST(cudaDeviceSynchronize());
    printf("%s: %.2f %.2f %.2f %.2f\n", label, results[0], results[1], results[2], results[3]);
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    int values[256], *device;
    size_t offset = 0;
    for (int i = 0; i < 256; i++) values[i] = i * i;
    MUST(cudaMalloc(&device, sizeof values));
    MUST(cudaMemcpy(device, values, sizeof values, cudaMemcpyHostToDevice));
    SHOW(cudaGetTextureAlignmentOffset(&offset, &line));
    SHOW(cudaBindTexture(nullptr, line, device));
    fetch<<<1, 4>>>(254);
    report("to the allocation's end");
    SHOW(cudaBindTexture(nullptr, line, device + 4, 64));
    SHOW(cudaBindTexture(&offset, line, device + 4, 64));
    printf("offset %zu\n", offset);
    fetch<<<1, 4>>>(offset / sizeof(int));
    report("misaligned");
    SHOW(cudaUnbindTexture(line));
    SHOW(cudaGetTextureAlignmentOffset(&offset, &line));
    SHOW(cudaUnbindTexture((textureReference *)values));

    cudaArray_t array;
    cudaChannelFormatDesc bytes = cudaCreateChannelDesc<unsigned char>();
    MUST(cudaMallocArray(&array, &bytes, 32, 4, cudaArraySurfaceLoadStore));
    MUST(cudaMemcpy2DToArray(array, 0, 0, values, 32, 32, 4, cudaMemcpyHostToDevice));
    picture.filterMode = cudaFilterModeLinear;
    SHOW(cudaBindTextureToArray(picture, array));
    SHOW(cudaBindSurfaceToArray(canvas, array));
    paint<<<1, 2>>>();
    sample<<<1, 4>>>();
    report("painted array");
    SHOW(cudaBindTexture2D(nullptr, picture, device, 32, 4, 32));
    sample<<<1, 4>>>();
    report("pitched");
    picture.filterMode = cudaFilterModePoint;
    sample<<<1, 4>>>();
    report("changed after binding");
}
