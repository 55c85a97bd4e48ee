#include "engine/jit/compiler/compile.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

#include "engine/jit/compiler/defects.h"

bool compiler_open(struct compiler *compiler, const char *passes, LLVMCodeGenOptLevel level,
                   const char *missing_features)
{
    if (LLVMInitializeNativeTarget() || LLVMInitializeNativeAsmPrinter() || LLVMInitializeNativeAsmParser())
        return false;
    char *triple = LLVMGetDefaultTargetTriple(), *cpu = LLVMGetHostCPUName(), *found = LLVMGetHostCPUFeatures();
    struct text features = {0};
    text_format(&features, "%s%s", found, missing_features);
    LLVMTargetRef target;
    *compiler = (struct compiler){.passes = passes};
    if (!LLVMGetTargetFromTriple(triple, &target, NULL))
        compiler->machine = LLVMCreateTargetMachine(target, triple, cpu, text_string(&features), level, LLVMRelocPIC,
                                                    LLVMCodeModelSmall);
    text_release(&features);
    LLVMDisposeMessage(found);
    LLVMDisposeMessage(cpu);
    LLVMDisposeMessage(triple);
    return compiler->machine;
}

/* Takes over LLVM's message, which some calls also set when they succeed. */
static bool check(LLVMBool failed, char **message, struct text *errors)
{
    if (failed)
        text_format(errors, "%s", *message ? *message : "LLVM gave no reason");
    LLVMDisposeMessage(*message);
    *message = NULL;
    return !failed;
}

/* Errors in inline assembly arrive only here. */
static void note_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *errors)
{
    char *message = LLVMGetDiagInfoDescription(diagnostic);
    check(LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError, &message, errors);
}

static void set_target(LLVMModuleRef module, LLVMTargetMachineRef machine)
{
    char *triple = LLVMGetTargetMachineTriple(machine);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetTarget(module, triple);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);
    LLVMDisposeMessage(triple);

    /* Without these LLVM keeps to 256 bits on Intel's CPUs that have 512. */
    static const char *const widths[] = {"prefer-vector-width", "min-legal-vector-width"};
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        for (size_t i = 0; i < COUNT_OF(widths) && !LLVMIsDeclaration(function); i++)
            LLVMAddTargetDependentFunctionAttr(function, widths[i], "512");
}

static bool run_passes(const struct compiler *compiler, LLVMModuleRef module, struct text *errors)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, compiler->passes, compiler->machine, options);
    LLVMDisposePassBuilderOptions(options);
    if (!error) {
        avoid_defects(module);
        return true;
    }
    char *message = LLVMGetErrorMessage(error);
    text_format(errors, "%s", message);
    LLVMDisposeErrorMessage(message);
    return false;
}

static LLVMMemoryBufferRef translate(const struct compiler *compiler, LLVMModuleRef module, struct text *errors)
{
    char *message = NULL;
    LLVMMemoryBufferRef object = NULL;
    set_target(module, compiler->machine);
    if (check(LLVMVerifyModule(module, LLVMReturnStatusAction, &message), &message, errors) &&
        run_passes(compiler, module, errors))
        check(LLVMTargetMachineEmitToMemoryBuffer(compiler->machine, module, LLVMObjectFile, &message, &object),
              &message, errors);
    return object;
}

bool compiler_run(const struct compiler *compiler, const struct text *source, struct text *answer)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiagnosticHandler(context, note_diagnostic, answer);
    LLVMMemoryBufferRef text =
        LLVMCreateMemoryBufferWithMemoryRange(text_string(source), source->length, "kernel", true);
    LLVMMemoryBufferRef object = NULL;
    LLVMModuleRef module;
    char *message = NULL;
    if (check(LLVMParseIRInContext(context, text, &module, &message), &message, answer))
        object = translate(compiler, module, answer);
    bool succeeded = object && !answer->length;
    if (succeeded)
        text_append(answer, LLVMGetBufferStart(object), LLVMGetBufferSize(object));
    LLVMDisposeMemoryBuffer(object);
    LLVMContextDispose(context); /* And the module with it. */
    return succeeded && !answer->truncated;
}
