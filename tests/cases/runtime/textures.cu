// Channel formats, and the descriptions of texture and surface objects there and back.
#include "case.h"

static void format(int x, int y, int z, int w, cudaChannelFormatKind kind) {
    cudaChannelFormatDesc given = cudaCreateChannelDesc(x, y, z, w, kind), got = {};
    cudaArray_t array;
    int status = cudaMallocArray(&array, &given, 8, 8);
    if (!status) MUST(cudaGetChannelDesc(&got, array) || cudaFreeArray(array));
    printf("%d %d %d %d kind %d -> %d: %d %d %d %d kind %d\n", x, y, z, w, kind, status, got.x, got.y, got.z, got.w, got.f);
}

static void sampling(cudaChannelFormatDesc channels, cudaTextureReadMode read, cudaTextureFilterMode filter, bool linear_memory = false) {
    cudaResourceDesc resource = {};
    cudaTextureDesc given = {}, got = {};
    cudaTextureObject_t texture;
    if (linear_memory) {
        resource.resType = cudaResourceTypeLinear, resource.res.linear.desc = channels, resource.res.linear.sizeInBytes = 64;
        MUST(cudaMalloc(&resource.res.linear.devPtr, 64));
    } else {
        MUST(cudaMallocArray(&resource.res.array.array, &channels, 8, 8));
    }
    given.readMode = read, given.filterMode = filter;
    int status = cudaCreateTextureObject(&texture, &resource, &given, nullptr);
    if (!status) MUST(cudaGetTextureObjectTextureDesc(&got, texture) || cudaDestroyTextureObject(texture));
    printf("%d bits of kind %d in resource %d, read %d, filter %d -> %d: read %d, filter %d\n", channels.x, channels.f, resource.resType,
           read, filter, status, got.readMode, got.filterMode);
}

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    const cudaChannelFormatKind floats = cudaChannelFormatKindFloat, integers = cudaChannelFormatKindSigned;
    format(16, 16, 0, 0, floats);
    format(8, 0, 0, 0, floats);
    format(64, 0, 0, 0, integers);
    format(8, 16, 0, 0, integers);
    format(8, 0, 8, 0, integers);
    format(0, 0, 0, 0, integers);
    format(16, 16, 16, 16, cudaChannelFormatKindUnsigned);
    format(8, 0, 0, 0, cudaChannelFormatKindNone);
    format(8, 8, 0, 0, cudaChannelFormatKindUnsignedNormalized8X2);
    format(8, 0, 0, 0, cudaChannelFormatKindUnsignedNormalized8X2);
    format(16, 16, 16, 16, cudaChannelFormatKindSignedNormalized16X4);
    const cudaChannelFormatDesc kinds[] = {{8, 0, 0, 0, integers}, {32, 0, 0, 0, integers}, {16, 0, 0, 0, floats}, {32, 0, 0, 0, floats},
                                           {8, 0, 0, 0, cudaChannelFormatKindUnsignedNormalized8X1}};
    for (cudaChannelFormatDesc channels : kinds)
        for (cudaTextureReadMode read : {cudaReadModeElementType, cudaReadModeNormalizedFloat})
            for (cudaTextureFilterMode filter : {cudaFilterModePoint, cudaFilterModeLinear}) sampling(channels, read, filter);
    sampling(kinds[1], cudaReadModeElementType, cudaFilterModeLinear, true);
    sampling(kinds[1], cudaReadModeNormalizedFloat, cudaFilterModePoint, true);

    cudaResourceDesc resource = {}, found;
    cudaTextureDesc given = {}, got;
    cudaResourceViewDesc view = {}, seen = {};
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {nullptr, kinds[3], 20, 5, 0};
    MUST(cudaMallocPitch(&resource.res.pitch2D.devPtr, &resource.res.pitch2D.pitchInBytes, 80, 5));
    given.addressMode[1] = cudaAddressModeBorder, given.borderColor[2] = 0.5f, given.normalizedCoords = 1;
    SHOW(cudaCreateTextureObject(&texture, &resource, nullptr, nullptr));
    SHOW(cudaCreateTextureObject(&texture, nullptr, &given, nullptr));
    SHOW(cudaCreateTextureObject(&texture, &resource, &given, nullptr));
    SHOW(cudaGetTextureObjectResourceDesc(&found, texture));
    SHOW(cudaGetTextureObjectTextureDesc(&got, texture));
    printf("type %d, %zu x %zu, %d bits, same memory %d; mode %d, normalized %d\n", found.resType, found.res.pitch2D.width,
           found.res.pitch2D.height, found.res.pitch2D.desc.x, found.res.pitch2D.devPtr == resource.res.pitch2D.devPtr, got.addressMode[1],
           got.normalizedCoords);
    SHOW(cudaCreateSurfaceObject(&surface, &resource));
    SHOW(cudaDestroyTextureObject(0));
    SHOW(cudaDestroySurfaceObject(0));

    resource = {};
    SHOW(cudaCreateTextureObject(&texture, &resource, &given, nullptr));
    MUST(cudaMallocArray(&resource.res.array.array, &kinds[3], 8, 4, cudaArraySurfaceLoadStore));
    view.format = cudaResViewFormatFloat1, view.width = 8, view.height = 4;
    SHOW(cudaCreateTextureObject(&texture, &resource, &given, &view));
    SHOW(cudaGetTextureObjectResourceViewDesc(&seen, texture));
    SHOW(cudaCreateSurfaceObject(&surface, &resource));
    SHOW(cudaGetSurfaceObjectResourceDesc(&found, surface));
    printf("view %d of %zu x %zu, same array %d\n", seen.format, seen.width, seen.height, found.res.array.array == resource.res.array.array);

    cudaArray_t array;
    cudaMipmappedArray_t pyramid;
    SHOW(cudaMallocArray(&array, nullptr, 4, 4));
    SHOW(cudaMallocArray(nullptr, &kinds[0], 4, 4));
    SHOW(cudaMallocArray(&array, &kinds[0], 4, 4, cudaArrayLayered));
    SHOW(cudaMalloc3DArray(&array, &kinds[0], {0, 0, 0}));
    SHOW(cudaMalloc3DArray(&array, &kinds[0], {4, 0, 4}));
    SHOW(cudaMallocMipmappedArray(&pyramid, &kinds[0], {4, 4, 0}, 0));
    SHOW(cudaMallocMipmappedArray(&pyramid, &kinds[0], {4, 4, 0}, 9));
    SHOW(cudaFreeMipmappedArray(nullptr));
    SHOW(cudaArrayGetInfo(nullptr, nullptr, nullptr, nullptr));
    SHOW(cudaGetChannelDesc(nullptr, resource.res.array.array));
}
