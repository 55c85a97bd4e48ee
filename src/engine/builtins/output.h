/* What kernels have printed and the host has not yet written. As on a GPU, a kernel only records a format and its
 * arguments; the host's printf makes the text. */
#pragma once
#include "base/common.h"

struct output *output_create(void);
void output_destroy(struct output *output);
void output_flush(struct output *output);
