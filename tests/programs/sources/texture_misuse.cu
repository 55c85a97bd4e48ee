// Misuses a texture or a surface in the way that its argument names.
#include <string>

#include "case.h"

__global__ void fetch(cudaTextureObject_t texture, int index, int *out)
{
    *out = tex1Dfetch<int>(texture, index);
}
__global__ void sample(cudaTextureObject_t texture, int *out)
{
    *out = tex2D<int>(texture, 1, 1);
}
__global__ void store(cudaSurfaceObject_t surface, int x)
{
    surf2Dwrite(1, surface, x, 0, cudaBoundaryModeTrap);
}

int main(int, char **arguments)
{
    std::string misuse = arguments[1];
    cudaChannelFormatDesc ints = cudaCreateChannelDesc<int>();
    cudaResourceDesc array = {cudaResourceTypeArray}, buffer = {cudaResourceTypeLinear};
    cudaTextureDesc plain = {};
    cudaTextureObject_t picture, line;
    cudaSurfaceObject_t surface;
    int *out;
    MUST(cudaMalloc(&out, sizeof *out));
    buffer.res.linear = {out, ints, 1 << 30};
    MUST(cudaMallocArray(&array.res.array.array, &ints, 2048, 2048, cudaArraySurfaceLoadStore));
    MUST(cudaCreateTextureObject(&picture, &array, &plain, nullptr));
    MUST(cudaCreateTextureObject(&line, &buffer, &plain, nullptr));
    MUST(cudaCreateSurfaceObject(&surface, &array));
    if (misuse == "garbage")
        sample<<<1, 1>>>(0x7654321, out);
    if (misuse == "unissued")
        store<<<1, 1>>>(surface + 1, 0);
    if (misuse == "freed" && !cudaFreeArray(array.res.array.array))
        sample<<<1, 1>>>(picture, out);
    if (misuse == "unmapped")
        fetch<<<1, 1>>>(line, (1 << 28) - 1, out);
    if (misuse == "outside")
        store<<<1, 1>>>(surface, 4 * 2048);
    if (misuse == "misaligned")
        store<<<1, 1>>>(surface, 5);
    printf("%d\n", cudaDeviceSynchronize());
}
