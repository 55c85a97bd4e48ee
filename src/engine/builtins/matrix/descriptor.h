/* wgmma's matrices in shared memory. */
#pragma once
#include "engine/builtins/builtin.h"

/* Fetches 8 lines from `first_line`, as the registers that would hold them: one for each block of `depth`. */
void descriptor_fetch(const struct ir_call *call, uint64_t descriptor, bool is_transposed, unsigned first_line,
                      unsigned depth, union lanes *blocks);
