/* Finding a card, and what its model says about it. */
#include <stdio.h>
#include <string.h>

#include "base/settings.h"
#include "nvml/nvml.h"

/* A handle is the address of one of these. */
static char cards[MAXIMUM_DEVICES];

int nvml_card(nvmlDevice_t device)
{
    uintptr_t card = (uintptr_t)device - (uintptr_t)cards;
    return card < settings()->devices ? (int)card : -1;
}

static int attribute(enum attribute which)
{
    return nvml_model.attributes[which];
}

nvmlReturn_t nvml_nvmlDeviceGetCount_v2(unsigned *count)
{
    if (!count)
        return NVML_ERROR_INVALID_ARGUMENT;
    *count = settings()->devices;
    return NVML_SUCCESS;
}

nvmlReturn_t nvml_nvmlDeviceGetHandleByIndex_v2(unsigned card, nvmlDevice_t *device)
{
    if (!device || card >= settings()->devices)
        return NVML_ERROR_INVALID_ARGUMENT;
    *device = (nvmlDevice_t)&cards[card];
    return NVML_SUCCESS;
}

nvmlReturn_t nvml_nvmlDeviceGetHandleByUUID(const char *wanted, nvmlDevice_t *device)
{
    if (!wanted || !device)
        return NVML_ERROR_INVALID_ARGUMENT;
    for (unsigned card = 0; card < settings()->devices; card++) {
        char uuid[UUID_TEXT_SIZE];
        model_card_uuid_text(&nvml_model, card, uuid);
        if (strcasecmp(uuid, wanted) == 0)
            return nvml_nvmlDeviceGetHandleByIndex_v2(card, device);
    }
    return NVML_ERROR_NOT_FOUND;
}

static nvmlPciInfo_t pci_place(unsigned card)
{
    nvmlPciInfo_t pci = {
        .domain = attribute(ATTRIBUTE_PCI_DOMAIN_ID),
        .bus = model_card_attribute(&nvml_model, card, ATTRIBUTE_PCI_BUS_ID),
        .device = attribute(ATTRIBUTE_PCI_DEVICE_ID),
        .pciDeviceId = attribute(ATTRIBUTE_GPU_PCI_DEVICE_ID),
        .pciSubSystemId = attribute(ATTRIBUTE_GPU_PCI_SUBSYSTEM_ID),
    };
    (void)snprintf(pci.busId, sizeof pci.busId, NVML_DEVICE_PCI_BUS_ID_FMT, NVML_DEVICE_PCI_BUS_ID_FMT_ARGS(&pci));
    (void)snprintf(pci.busIdLegacy, sizeof pci.busIdLegacy, NVML_DEVICE_PCI_BUS_ID_LEGACY_FMT, (uint16_t)pci.domain,
                   (uint8_t)pci.bus, (uint8_t)pci.device);
    return pci;
}

nvmlReturn_t nvml_nvmlDeviceGetHandleByPciBusId_v2(const char *text, nvmlDevice_t *device)
{
    unsigned domain, bus, slot;
    if (!text || !device || sscanf(text, "%8x:%2x:%2x", &domain, &bus, &slot) != 3)
        return NVML_ERROR_INVALID_ARGUMENT;
    for (unsigned card = 0; card < settings()->devices; card++) {
        nvmlPciInfo_t pci = pci_place(card);
        if (pci.domain == domain && pci.bus == bus && pci.device == slot)
            return nvml_nvmlDeviceGetHandleByIndex_v2(card, device);
    }
    return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvml_nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *pci)
{
    return ANSWER(device, pci, pci_place(nvml_card(device)));
}

/* Its callers' structure ends before the longer bus identifier. */
nvmlReturn_t nvml_nvmlDeviceGetPciInfo_v2(nvmlDevice_t device, nvmlPciInfo_t *pci)
{
    nvmlPciInfo_t whole;
    nvmlReturn_t status = nvml_nvmlDeviceGetPciInfo_v3(device, pci ? &whole : NULL);
    if (!status)
        memcpy(pci, &whole, offsetof(nvmlPciInfo_t, busId));
    return status;
}

nvmlReturn_t nvml_nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned size)
{
    return nvml_card(device) < 0 ? NVML_ERROR_INVALID_ARGUMENT : nvml_give_text(name, size, nvml_model.name);
}

nvmlReturn_t nvml_nvmlDeviceGetUUID(nvmlDevice_t device, char *text, unsigned size)
{
    char uuid[UUID_TEXT_SIZE];
    if (nvml_card(device) < 0)
        return NVML_ERROR_INVALID_ARGUMENT;
    model_card_uuid_text(&nvml_model, nvml_card(device), uuid);
    return nvml_give_text(text, size, uuid);
}

nvmlReturn_t nvml_nvmlDeviceGetIndex(nvmlDevice_t device, unsigned *index)
{
    return ANSWER(device, index, nvml_card(device));
}

nvmlReturn_t nvml_nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor)
{
    nvmlReturn_t status = ANSWER(device, major, attribute(ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR));
    return status ? status : ANSWER(device, minor, attribute(ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
}

static nvmlDeviceArchitecture_t generation(void)
{
    static const struct {
        uint32_t first_architecture;
        nvmlDeviceArchitecture_t generation;
    } generations[] = {
        {100, NVML_DEVICE_ARCH_BLACKWELL}, {90, NVML_DEVICE_ARCH_HOPPER},  {89, NVML_DEVICE_ARCH_ADA},
        {80, NVML_DEVICE_ARCH_AMPERE},     {75, NVML_DEVICE_ARCH_TURING},  {70, NVML_DEVICE_ARCH_VOLTA},
        {60, NVML_DEVICE_ARCH_PASCAL},     {50, NVML_DEVICE_ARCH_MAXWELL},
    };
    for (size_t i = 0; i < COUNT_OF(generations); i++)
        if (model_architecture(&nvml_model) >= generations[i].first_architecture)
            return generations[i].generation;
    return NVML_DEVICE_ARCH_UNKNOWN;
}

nvmlReturn_t nvml_nvmlDeviceGetArchitecture(nvmlDevice_t device, nvmlDeviceArchitecture_t *architecture)
{
    return ANSWER(device, architecture, generation());
}

nvmlReturn_t nvml_nvmlDeviceGetComputeMode(nvmlDevice_t device, nvmlComputeMode_t *mode)
{
    return ANSWER(device, mode, (nvmlComputeMode_t)attribute(ATTRIBUTE_COMPUTE_MODE));
}

nvmlReturn_t nvml_nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t clock, unsigned *megahertz)
{
    if (clock >= NVML_CLOCK_COUNT)
        return NVML_ERROR_INVALID_ARGUMENT;
    if (clock == NVML_CLOCK_VIDEO)
        return NVML_ERROR_NOT_SUPPORTED;
    int kilohertz = attribute(clock == NVML_CLOCK_MEM ? ATTRIBUTE_MEMORY_CLOCK_RATE : ATTRIBUTE_CLOCK_RATE);
    return ANSWER(device, megahertz, kilohertz / 1000);
}

nvmlReturn_t nvml_nvmlDeviceGetMemoryBusWidth(nvmlDevice_t device, unsigned *bits)
{
    return ANSWER(device, bits, attribute(ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH));
}

nvmlReturn_t nvml_nvmlDeviceGetMultiGpuBoard(nvmlDevice_t device, unsigned *shares_board)
{
    return ANSWER(device, shares_board, attribute(ATTRIBUTE_MULTI_GPU_BOARD));
}

nvmlReturn_t nvml_nvmlDeviceGetEccMode(nvmlDevice_t device, nvmlEnableState_t *current, nvmlEnableState_t *pending)
{
    nvmlReturn_t status = ANSWER(device, current, (nvmlEnableState_t)attribute(ATTRIBUTE_ECC_ENABLED));
    return status ? status : ANSWER(device, pending, *current);
}

nvmlReturn_t nvml_nvmlDeviceGetP2PStatus(nvmlDevice_t device, nvmlDevice_t peer, nvmlGpuP2PCapsIndex_t capability,
                                         nvmlGpuP2PStatus_t *support)
{
    if (nvml_card(peer) < 0 || capability >= NVML_P2P_CAPS_INDEX_UNKNOWN)
        return NVML_ERROR_INVALID_ARGUMENT;
    bool supported = nvml_model.peer_access && peer != device && capability != NVML_P2P_CAPS_INDEX_NVLINK;
    return ANSWER(device, support, supported ? NVML_P2P_STATUS_OK : NVML_P2P_STATUS_NOT_SUPPORTED);
}

nvmlReturn_t nvml_nvmlDeviceGetPersistenceMode(nvmlDevice_t device, nvmlEnableState_t *mode)
{
    return ANSWER(device, mode, NVML_FEATURE_DISABLED);
}

nvmlReturn_t nvml_nvmlDeviceIsMigDeviceHandle(nvmlDevice_t device, unsigned *is_instance)
{
    return ANSWER(device, is_instance, 0);
}
