/* What the files of NVML share.
 *
 * NVML never initializes CUDA, so a program may count its GPUs and then fork. It shows every card, whatever
 * CUDA_VISIBLE_DEVICES says. */
#pragma once
#include "api/nvml.h"
#include "device/model.h"

/* Valid once NVML is initialized. */
extern struct model nvml_model;

/* The number of the card that a handle stands for, or -1. */
int nvml_card(nvmlDevice_t device);

nvmlReturn_t nvml_give_text(char *buffer, unsigned size, const char *text);

/* Answers a question about a device. */
#define ANSWER(device, result, value) \
    (nvml_card(device) < 0 || !(result) ? NVML_ERROR_INVALID_ARGUMENT : (*(result) = (value), NVML_SUCCESS))
