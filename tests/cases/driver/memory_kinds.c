// Pointer attributes of each kind of memory, host pools and host mappings, and batches of copies and prefetches.
#include "driver_case.h"

enum { PAGE = 2 << 20 };

static void inspect(const char *label, CUdeviceptr address)
{
    static const int attributes[] = {2, 6, 8, 9, 10, 12, 13, 14, 15, 16, 21};
    printf("%s:", label);
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++) {
        uint64_t value = ~0ull;
        int status = cuPointerGetAttribute(&value, attributes[i], address + 8);
        printf(status ? " %d!%llu" : " %d=%llx", attributes[i], status ? (unsigned long long)status : (unsigned long long)value);
    }
    for (int attribute = 1; attribute <= 17; attribute += attribute == 1 ? 3 : 13) {
        uint64_t value = 0;
        int status = cuPointerGetAttribute(&value, attribute, address);
        printf(" %d:%d,%d", attribute, status, value != 0);
    }
    puts("");
}

static void mappings(CUfunction function)
{
    CUmemAllocationProp on_device = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemAllocationProp on_host = {CU_MEM_ALLOCATION_TYPE_PINNED, 0, {CU_MEM_LOCATION_TYPE_HOST_NUMA, 0}}, found;
    CUmemAccessDesc access[] = {{on_device.location, 3}, {on_host.location, 3}};
    CUmemGenericAllocationHandle own, imported, host;
    CUdeviceptr base, next, start;
    size_t size;
    int file;
    SHOW(cuMemAddressReserve(&base, 4096, 0, 0, 0));
    MUST(cuMemAddressReserve(&base, 8 * PAGE, 0, 0, 0));
    MUST(cuMemCreate(&own, 2 * PAGE, &on_device, 0));
    SHOW(cuMemMap(base, PAGE, 0, own, 0));
    SHOW(cuMemMap(base, PAGE, PAGE, own, 0));
    MUST(cuMemMap(base + 2 * PAGE, 2 * PAGE, 0, own, 0));
    SHOW(cuMemSetAccess(base + 2 * PAGE, PAGE, access, 1));
    MUST(cuMemSetAccess(base + 2 * PAGE, 2 * PAGE, access, 1));
    SHOW(cuMemSetAccess(base + 2 * PAGE, 2 * PAGE, access + 1, 1));
    inspect("mapped", base + 2 * PAGE);
    inspect("reserved", base + 7 * PAGE);
    SHOW_VALUE(cuMemGetAddressRange(&start, &size, base + 3 * PAGE), size);
    MUST(cuMemsetD32(base + 2 * PAGE, 40, 1));
    MUST(cuMemExportToShareableHandle(&file, own, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
    SHOW(cuMemImportFromShareableHandle(&imported, (void *)(intptr_t)file, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    close(file);
    MUST(cuCtxSynchronize());
    SHOW(cuMemUnmap(base + 2 * PAGE, 2 * PAGE));
    SHOW(cuMemRelease(own));
    MUST(cuMemMap(base + 4 * PAGE, 2 * PAGE, 0, imported, 0));
    MUST(cuMemSetAccess(base + 4 * PAGE, 2 * PAGE, access, 1));
    SHOW_VALUE(cuMemGetAllocationPropertiesFromHandle(&found, imported), found.requestedHandleTypes);
    SHOW_VALUE(add(function, base + 4 * PAGE, 2, NULL), word_at(base + 4 * PAGE));
    MUST(cuMemCreate(&host, PAGE, &on_host, 0));
    SHOW(cuMemExportToShareableHandle(&file, host, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
    MUST(cuMemMap(base + 7 * PAGE, PAGE, 0, host, 0));
    MUST(cuMemSetAccess(base + 7 * PAGE, PAGE, access, 2));
    inspect("mapped on the host", base + 7 * PAGE);
    *(unsigned *)(base + 7 * PAGE) = 5;
    MUST(add(function, base + 7 * PAGE, 2, NULL));
    SHOW_VALUE(cuCtxSynchronize(), *(unsigned *)(base + 7 * PAGE));
    SHOW(cuMemUnmap(base + 4 * PAGE, 4 * PAGE));
    SHOW(cuMemUnmap(base + 6 * PAGE, PAGE));
    on_device.requestedHandleTypes = CU_MEM_HANDLE_TYPE_FABRIC;
    SHOW(cuMemCreate(&own, PAGE, &on_device, 0));
    on_device.requestedHandleTypes = 0;
    on_device.location.id = 5;
    SHOW(cuMemCreate(&own, PAGE, &on_device, 0));
}

static void pools(CUfunction function, CUstream stream)
{
    CUmemLocation device = {CU_MEM_LOCATION_TYPE_DEVICE, 0}, host = {CU_MEM_LOCATION_TYPE_HOST, 0};
    CUmemoryPool pool, current;
    CUmemAccess_flags flags;
    CUdeviceptr memory, other;
    cuuint64_t size;
    MUST(cuDeviceGetDefaultMemPool(&pool, 0));
    MUST(cuMemAllocAsync(&memory, 1000, stream));
    inspect("pooled", memory);
    SHOW_VALUE(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &size), size);
    SHOW_VALUE(cuMemAllocAsync(&other, 1, stream), other - memory);
    MUST(cuMemAllocAsync(&other, 64 << 20, stream));
    SHOW_VALUE(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &size), size);
    SHOW(cuMemPoolSetAccess(pool, &((CUmemAccessDesc){device, 0}), 1));
    SHOW(cuMemGetDefaultMemPool(&pool, &host, CU_MEM_ALLOCATION_TYPE_PINNED));
    SHOW_VALUE(cuMemGetMemPool(&current, &host, CU_MEM_ALLOCATION_TYPE_PINNED), current == pool);
    SHOW(cuMemSetMemPool(&device, CU_MEM_ALLOCATION_TYPE_PINNED, pool));
    SHOW_VALUE(cuMemPoolGetAccess(&flags, pool, &device), flags);
    MUST(cuMemPoolSetAccess(pool, &((CUmemAccessDesc){device, 3}), 1));
    MUST(cuMemAllocFromPoolAsync(&memory, 1000, pool, stream));
    MUST(cuStreamSynchronize(stream));
    inspect("pooled on the host", memory);
    *(unsigned *)memory = 5;
    MUST(add(function, memory, 3, stream));
    SHOW_VALUE(cuStreamSynchronize(stream), *(unsigned *)memory);
    SHOW(cuMemFreeAsync(memory, stream));
}

static void batches(CUdeviceptr device, CUdeviceptr managed, CUstream stream)
{
    unsigned first[] = {1, 2, 3, 4}, second[] = {5, 6};
    CUdeviceptr targets[] = {device, device + 16}, sources[] = {(CUdeviceptr)first, (CUdeviceptr)second};
    size_t sizes[] = {16, 8}, firsts[] = {0, 1};
    CUmemcpyAttributes attributes[] = {{CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL}, {CU_MEMCPY_SRC_ACCESS_ORDER_ANY}};
    SHOW(cuMemcpyBatchAsync(targets, sources, sizes, 2, attributes, firsts, 2, NULL));
    SHOW(cuMemcpyBatchAsync(targets, sources, sizes, 2, attributes, firsts + 1, 1, stream));
    SHOW_VALUE(cuMemcpyBatchAsync(targets, sources, sizes, 2, attributes, firsts, 2, stream), word_at(device + 12) * 10 + word_at(device + 20));
    CUDA_MEMCPY3D_BATCH_OP operation = {{CU_MEMCPY_OPERAND_TYPE_POINTER, {{device, 8}}}, {CU_MEMCPY_OPERAND_TYPE_POINTER, {{device + 64}}}, {4, 3, 1}, CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    SHOW_VALUE(cuMemcpy3DBatchAsync(1, &operation, 0, stream), word_at(device + 68) * 10 + word_at(device + 72));
    CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = device, .srcPitch = 16, .dstMemoryType = CU_MEMORYTYPE_HOST, .dstHost = first, .WidthInBytes = 8, .Height = 2};
    SHOW(cuMemcpy2D(&rows));
    rows.dstPitch = 8, rows.srcXInBytes = 12;
    SHOW(cuMemcpy2D(&rows));
    rows.srcXInBytes = 0, rows.dstPitch = 4, rows.Height = 1;
    SHOW(cuMemcpy2D(&rows));
    CUDA_MEMCPY3D box = {.srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = device, .srcPitch = 16, .dstMemoryType = CU_MEMORYTYPE_HOST, .dstHost = first, .dstPitch = 4, .WidthInBytes = 4, .Height = 2, .Depth = 2};
    SHOW(cuMemcpy3D(&box));
    SHOW(cuMemcpyDtoH((void *)device + 64, device, 4));
    SHOW(cuMemcpyHtoD(device + 64, (void *)device, 4));

    CUmemLocation places[] = {{CU_MEM_LOCATION_TYPE_DEVICE, 0}, {CU_MEM_LOCATION_TYPE_HOST, 0}};
    int value;
    sizes[0] = 1000;
    SHOW(cuMemPrefetchBatchAsync(&managed, sizes, 1, places, firsts, 1, 0, stream));
    SHOW(cuMemDiscardBatchAsync(&managed, sizes, 1, 0, stream));
    SHOW(cuMemDiscardBatchAsync(&device, sizes, 1, 0, stream));
    SHOW(cuMemAdvise(managed, 1000, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, places[1]));
    MUST(cuStreamSynchronize(stream));
    for (int attribute = 1; attribute <= 8; attribute++)
        SHOW_VALUE(cuMemRangeGetAttribute(&value, sizeof value, attribute, managed, 1000), value);
    SHOW(cuMemFreeAsync(managed, stream));
}

int main(void)
{
    begin();
    CUfunction function = load_add();
    CUdeviceptr device, managed, next;
    CUstream stream;
    void *pinned, *registered = aligned_alloc(4096, 8192);
    size_t before, after, total;
    MUST(cuStreamCreate(&stream, 0));
    MUST(cuMemAlloc(&device, 1000));
    SHOW_VALUE(cuMemAlloc(&next, 1), next - device);
    MUST(cuMemGetInfo(&before, &total));
    MUST(cuMemAlloc(&next, 3 << 20));
    SHOW_VALUE(cuMemGetInfo(&after, &total), before - after);
    MUST(cuMemAllocManaged(&managed, 1000, CU_MEM_ATTACH_GLOBAL));
    MUST(cuMemAllocHost(&pinned, 1000));
    MUST(cuMemHostRegister(registered, 4096, CU_MEMHOSTREGISTER_READ_ONLY));
    inspect("device", device);
    inspect("managed", managed);
    inspect("pinned", (CUdeviceptr)pinned);
    inspect("registered", (CUdeviceptr)registered);
    SHOW(cuMemcpyDtoH(pinned + 900, device, 200));
    SHOW(cuMemcpyHtoD(device, registered + 4000, 200));
    SHOW(cuMemcpyHtoD(device, pinned + 1010, 4));
    batches(device, managed, stream);
    pools(function, stream);
    mappings(function);
}
