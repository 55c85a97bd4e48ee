/* How a tool looks inside kernels. Both engines run probes, and a kernel without them pays nothing. */
#pragma once
#include "ir/ir.h"

struct ir_probed_access {
    enum ir_operation operation;
    struct ir_access access;
};

/* Calls `probe` before each LOAD, STORE and ATOMIC. The call's `detail` is a struct ir_probed_access, and its one
 * operand is the address, without the access's offset. */
void ir_probe_accesses(struct ir_program *program, void (*probe)(const struct ir_call *call));
