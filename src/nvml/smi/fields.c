/* The values that nvidia-smi can show. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "nvml/smi/smi.h"

static const struct value absent;

PRINTF_LIKE(1, 2) static struct value formatted(const char *format, ...)
{
    struct value value;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(value.text, sizeof value.text, format, arguments);
    va_end(arguments);
    return value;
}

static struct value text_from(nvmlReturn_t (*ask)(nvmlDevice_t, char *, unsigned), nvmlDevice_t device)
{
    struct value value;
    return ask(device, value.text, sizeof value.text) ? absent : value;
}

static struct value switch_from(nvmlReturn_t (*ask)(nvmlDevice_t, nvmlEnableState_t *), nvmlDevice_t device)
{
    nvmlEnableState_t state;
    return ask(device, &state) ? absent : formatted("%s", state ? "Enabled" : "Disabled");
}

static struct value timestamp(UNUSED nvmlDevice_t device)
{
    struct timespec now;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    if (!strftime(seconds, sizeof seconds, "%Y/%m/%d %H:%M:%S", localtime(&now.tv_sec)))
        return absent;
    return formatted("%s.%03ld", seconds, now.tv_nsec / 1000000);
}

static struct value driver_version(UNUSED nvmlDevice_t device)
{
    struct value value;
    return nvmlSystemGetDriverVersion(value.text, sizeof value.text) ? absent : value;
}

struct value cuda_version(void)
{
    int version;
    return nvmlSystemGetCudaDriverVersion(&version)
               ? absent
               : formatted("%d.%d", NVML_CUDA_DRIVER_VERSION_MAJOR(version), NVML_CUDA_DRIVER_VERSION_MINOR(version));
}

static struct value count(UNUSED nvmlDevice_t device)
{
    unsigned number;
    return nvmlDeviceGetCount(&number) ? absent : formatted("%u", number);
}

static struct value position(nvmlDevice_t device)
{
    unsigned number;
    return nvmlDeviceGetIndex(device, &number) ? absent : formatted("%u", number);
}

static struct value name(nvmlDevice_t device)
{
    return text_from(nvmlDeviceGetName, device);
}

static struct value uuid(nvmlDevice_t device)
{
    return text_from(nvmlDeviceGetUUID, device);
}

static struct value bus_identifier(nvmlDevice_t device)
{
    nvmlPciInfo_t pci;
    return nvmlDeviceGetPciInfo(device, &pci) ? absent : formatted("%s", pci.busId);
}

static struct value product_identifier(nvmlDevice_t device)
{
    nvmlPciInfo_t pci;
    return nvmlDeviceGetPciInfo(device, &pci) ? absent : formatted("0x%08X", pci.pciDeviceId);
}

static struct value capability(nvmlDevice_t device)
{
    int major, minor;
    return nvmlDeviceGetCudaComputeCapability(device, &major, &minor) ? absent : formatted("%d.%d", major, minor);
}

static struct value compute_mode(nvmlDevice_t device)
{
    static const char *const modes[] = {"Default", "Exclusive_Thread", "Prohibited", "Exclusive_Process"};
    nvmlComputeMode_t mode;
    return nvmlDeviceGetComputeMode(device, &mode) || mode >= COUNT_OF(modes) ? absent : formatted("%s", modes[mode]);
}

static struct value persistence(nvmlDevice_t device)
{
    return switch_from(nvmlDeviceGetPersistenceMode, device);
}

static struct value display(nvmlDevice_t device)
{
    return switch_from(nvmlDeviceGetDisplayActive, device);
}

static nvmlReturn_t get_current_correction(nvmlDevice_t device, nvmlEnableState_t *state)
{
    return nvmlDeviceGetEccMode(device, state, &(nvmlEnableState_t){0});
}

static struct value correction(nvmlDevice_t device)
{
    return switch_from(get_current_correction, device);
}

static struct value mebibytes(nvmlDevice_t device, size_t offset)
{
    nvmlMemory_v2_t memory = {.version = nvmlMemory_v2};
    if (nvmlDeviceGetMemoryInfo_v2(device, &memory))
        return absent;
    return formatted("%llu", *(unsigned long long *)((char *)&memory + offset) >> 20);
}

static struct value total_memory(nvmlDevice_t device)
{
    return mebibytes(device, offsetof(nvmlMemory_v2_t, total));
}

static struct value reserved_memory(nvmlDevice_t device)
{
    return mebibytes(device, offsetof(nvmlMemory_v2_t, reserved));
}

static struct value used_memory(nvmlDevice_t device)
{
    return mebibytes(device, offsetof(nvmlMemory_v2_t, used));
}

static struct value free_memory(nvmlDevice_t device)
{
    return mebibytes(device, offsetof(nvmlMemory_v2_t, free));
}

static struct value megahertz(nvmlDevice_t device, nvmlClockType_t clock)
{
    unsigned rate;
    return nvmlDeviceGetMaxClockInfo(device, clock, &rate) ? absent : formatted("%u", rate);
}

static struct value core_clock(nvmlDevice_t device)
{
    return megahertz(device, NVML_CLOCK_SM);
}

static struct value memory_clock(nvmlDevice_t device)
{
    return megahertz(device, NVML_CLOCK_MEM);
}

/* The GPUs that nvidia-smi sees are its own, and it gives them no work. */
static struct value utilization(UNUSED nvmlDevice_t device)
{
    return formatted("0");
}

const struct field gpu_fields[] = {
    {"timestamp", NULL, NULL, timestamp},
    {"driver_version", NULL, NULL, driver_version},
    {"count", NULL, NULL, count},
    {"index", NULL, NULL, position},
    {"name", "gpu_name", NULL, name},
    {"uuid", "gpu_uuid", NULL, uuid},
    {"serial", "gpu_serial", NULL, NULL},
    {"vbios_version", NULL, NULL, NULL},
    {"pci.bus_id", "gpu_bus_id", NULL, bus_identifier},
    {"pci.device_id", NULL, NULL, product_identifier},
    {"pcie.link.gen.current", NULL, NULL, NULL},
    {"pcie.link.gen.max", NULL, NULL, NULL},
    {"pcie.link.width.current", NULL, NULL, NULL},
    {"pcie.link.width.max", NULL, NULL, NULL},
    {"compute_cap", NULL, NULL, capability},
    {"compute_mode", NULL, NULL, compute_mode},
    {"persistence_mode", NULL, NULL, persistence},
    {"display_active", NULL, NULL, display},
    {"display_mode", NULL, NULL, display},
    {"ecc.mode.current", NULL, NULL, correction},
    {"mig.mode.current", NULL, NULL, NULL},
    {"memory.total", NULL, "MiB", total_memory},
    {"memory.reserved", NULL, "MiB", reserved_memory},
    {"memory.used", NULL, "MiB", used_memory},
    {"memory.free", NULL, "MiB", free_memory},
    {"utilization.gpu", NULL, "%", utilization},
    {"utilization.memory", NULL, "%", utilization},
    {"clocks.current.graphics", "clocks.gr", "MHz", core_clock},
    {"clocks.current.sm", "clocks.sm", "MHz", core_clock},
    {"clocks.current.memory", "clocks.mem", "MHz", memory_clock},
    {"clocks.max.graphics", "clocks.max.gr", "MHz", core_clock},
    {"clocks.max.sm", NULL, "MHz", core_clock},
    {"clocks.max.memory", "clocks.max.mem", "MHz", memory_clock},
    {"pstate", NULL, NULL, NULL},
    {"fan.speed", NULL, "%", NULL},
    {"temperature.gpu", NULL, NULL, NULL},
    {"temperature.memory", NULL, NULL, NULL},
    {"power.draw", NULL, "W", NULL},
    {"power.limit", NULL, "W", NULL},
    {0},
};

const struct field process_fields[] = {
    {"timestamp", NULL, NULL, NULL},
    {"gpu_name", NULL, NULL, NULL},
    {"gpu_bus_id", NULL, NULL, NULL},
    {"gpu_serial", NULL, NULL, NULL},
    {"gpu_uuid", NULL, NULL, NULL},
    {"pid", NULL, NULL, NULL},
    {"process_name", "name", NULL, NULL},
    {"used_gpu_memory", "used_memory", "MiB", NULL},
    {0},
};

const struct field *field_find(const struct field *fields, const char *name)
{
    for (const struct field *field = fields; field->name; field++)
        if (strcmp(field->name, name) == 0 || (field->alias && strcmp(field->alias, name) == 0))
            return field;
    return NULL;
}

struct value field_value(const char *name, nvmlDevice_t device)
{
    const struct field *field = field_find(gpu_fields, name);
    return field && field->read ? field->read(device) : absent;
}
