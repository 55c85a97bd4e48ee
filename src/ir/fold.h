#pragma once
#include "ir/build.h"

/* A constant or an older value that equals this PURE instruction, else the instruction. Appends nothing.
 * It moves the constant of a commuting operation to the second place. */
ir_value ir_fold(struct ir_builder *builder, ir_value instruction);
