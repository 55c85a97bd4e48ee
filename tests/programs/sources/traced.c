/* A driver API program for the tracer. Its argument chooses what it does after it has a context. */
#include <cuda.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define WILD ((void *)16)

static const char ptx[] = ".version 7.0\n.target sm_61\n.address_size 64\n"
                          ".entry store(.param .u64 place, .param .u32 value) {\n"
                          "  .reg .u64 p; .reg .u32 v;\n"
                          "  ld.param.u64 p, [place]; ld.param.u32 v, [value]; st.u32 [p], v; ret;\n"
                          "}";
static CUmodule module;
static CUfunction store;

static void launch(void)
{
    struct {
        CUdeviceptr place;
        int value;
    } packed = {0, 42};
    size_t size = sizeof packed.place + sizeof packed.value;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_END};
    CUlaunchAttribute priority = {.id = CU_LAUNCH_ATTRIBUTE_PRIORITY, .value.priority = -1};
    CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, CU_STREAM_PER_THREAD, &priority, 1};
    CUresult (*allocate)(CUdeviceptr *, size_t);
    cuGetProcAddress("cuMemAlloc", (void **)&allocate, 12000, CU_GET_PROC_ADDRESS_DEFAULT, NULL);
    allocate(&packed.place, sizeof(int));
    cuLaunchKernelEx(&config, store, NULL, extra);
    int value = 0;
    cuMemcpyDtoH(&value, packed.place, sizeof value);
    CUmemorytype type;
    cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, packed.place);
    (void)fprintf(stderr, "between calls\n");
    cuMemFree(packed.place);
    printf("%d\n", value);
}

/* Each call fails before it reads through the wild pointer. */
static void misuse(void)
{
    CUfunction function;
    CUevent event;
    cuModuleGetFunction(&function, module, "a \"b\"\n\033[2J\xff");
    cuModuleGetFunction(&function, NULL, WILD);
    cuLaunchKernel(store, 0, 1, 1, 1, 1, 1, 0, WILD, WILD, NULL);
    cuGraphAddEmptyNode(WILD, NULL, WILD, 1000);
    cuEventCreate(&event, CU_EVENT_DISABLE_TIMING | 0x100);
}

static void *count_devices(void *unused)
{
    for (int round = 0, count; round < 50; round++)
        cuDeviceGetCount(&count);
    return unused;
}

static void crowd(void)
{
    pthread_t thread;
    pid_t child = fork();
    pthread_create(&thread, NULL, count_devices, NULL);
    count_devices(NULL);
    pthread_join(thread, NULL);
    if (!child)
        _exit(0);
    waitpid(child, NULL, 0);
}

static size_t die(int block_size)
{
    return raise(SIGKILL) + block_size;
}

static void private_table(void)
{
    const void *table = NULL;
    CUresult status = cuGetExportTable(&table, &(CUuuid){"made up"});
    printf("%d %s\n", status, table ? (const char *)table : "none");
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    CUcontext context;
    int blocks, threads;
    if (cuInit(0))
        return 3;
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cuModuleLoadData(&module, ptx);
    cuModuleGetFunction(&store, module, "store");
    if (!strcmp(mode, "misuse"))
        misuse();
    else if (!strcmp(mode, "crowd"))
        crowd();
    else if (!strcmp(mode, "die"))
        cuOccupancyMaxPotentialBlockSize(&blocks, &threads, store, die, 0, 0);
    else if (!strcmp(mode, "private"))
        private_table();
    else
        launch();
    return 0;
}
