/* From the text of an LLVM module to an object file for this CPU. */
#pragma once
#include <llvm-c/TargetMachine.h>

#include "base/text.h"

struct compiler {
    LLVMTargetMachineRef machine;
    const char *passes;
};

/* `missing_features` is in LLVM's spelling: ",-avx512f,-gfni". */
bool compiler_open(struct compiler *compiler, const char *passes, LLVMCodeGenOptLevel level,
                   const char *missing_features);
/* Appends the object file to `answer` or, if it returns false, the reason. */
bool compiler_run(const struct compiler *compiler, const struct text *source, struct text *answer);
