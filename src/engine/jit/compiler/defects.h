#pragma once
#include <llvm-c/Types.h>

/* Rewrites what LLVM's code generator is known to get wrong. Call it after the passes. */
void avoid_defects(LLVMModuleRef module);
