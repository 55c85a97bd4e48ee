/* The detail of the built-in DEVICE_RUNTIME. Its operands are the arguments that device_runtime.def describes, and its
 * result is the function's. All are B64. */
#pragma once
#include "base/common.h"

enum { MOST_DEVICE_ARGUMENTS = 10 };

struct device_function {
    uint8_t row; /* In device_runtime.def. */
    bool reads_box, gives_address;
    bool is_per_thread; /* Stream 0 is the thread's and not the block's. */
};
