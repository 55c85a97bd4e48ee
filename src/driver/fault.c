/* From a kernel's fault to the GPU's sticky error, and a message that says what a GPU cannot. */
#include <string.h>

#include "driver/memory.h"
#include "driver/module.h"
#include "driver/task.h"

enum { NEARBY_BYTES = 64 << 20 };

static const struct {
    CUresult status;
    const char *deed;
} faults[] = {
    [IR_FAULT_ILLEGAL_ADDRESS] = {CUDA_ERROR_ILLEGAL_ADDRESS, "used an illegal address"},
    [IR_FAULT_MISALIGNED_ADDRESS] = {CUDA_ERROR_MISALIGNED_ADDRESS, "used a misaligned address"},
    [IR_FAULT_INVALID_ADDRESS_SPACE] = {CUDA_ERROR_INVALID_ADDRESS_SPACE, "used memory of the wrong state space"},
    [IR_FAULT_ILLEGAL_INSTRUCTION] = {CUDA_ERROR_ILLEGAL_INSTRUCTION, "ran an illegal instruction"},
    [IR_FAULT_INVALID_FUNCTION] = {CUDA_ERROR_INVALID_PC, "called through a bad function pointer"},
    [IR_FAULT_INVALID_TEXTURE] = {CUDA_ERROR_ILLEGAL_ADDRESS,
                                  "used a texture or surface object that was never created"},
    [IR_FAULT_OUTSIDE_SURFACE] = {CUDA_ERROR_ILLEGAL_ADDRESS, "went outside a surface (its x counts bytes)"},
    [IR_FAULT_STACK_OVERFLOW] = {CUDA_ERROR_ILLEGAL_ADDRESS, "overflowed its stack"},
    [IR_FAULT_TRAP] = {CUDA_ERROR_LAUNCH_FAILED, "trapped"},
    [IR_FAULT_ASSERT] = {CUDA_ERROR_ASSERT, "failed an assertion"},
    [IR_FAULT_DEADLOCK] = {CUDA_ERROR_LAUNCH_FAILED, "is deadlocked"},
    [IR_FAULT_OUT_OF_MEMORY] = {CUDA_ERROR_LAUNCH_FAILED, "could not go on"},
};

static const char *const space_names[IR_SPACE_COUNT] = {
    [IR_GENERIC] = "",
    [IR_GLOBAL] = "",
    [IR_CONSTANT_SPACE] = "constant ",
    [IR_SHARED] = "shared ",
    [IR_CLUSTER_SHARED] = "shared ",
    [IR_LOCAL] = "local ",
    [IR_PARAMETERS] = "parameter ",
};

/* The source file that a function came from, or else the name of its module. */
static const char *source_of(const struct library *library, const struct ptx_function *function)
{
    struct text log = {0};
    const struct ptx_body *body = function->symbol->is_external ? NULL : ptx_body(library->ptx, function, &log);
    text_release(&log);
    for (uint32_t i = 0; body && i < body->instructions.count; i++)
        for (const struct ptx_location *at = body->instructions.items[i].location; at; at = at->inlined_at)
            if (!at->inlined_at)
                return at->file;
    return library->name;
}

static void describe_call(struct text *text, const struct function *caller, uint64_t address)
{
    const struct ptx_symbol *callee;
    const struct module *module = module_at(address, &callee);
    text_format(text, " It called %#llx, ", (unsigned long long)address);
    if (!module)
        text_format(text, "which is no device function. Take the address on the device, or copy it from a __device__ "
                          "pointer variable.");
    else if (module == caller->module)
        text_format(text, "which is %s, and does not fit this call.", kernel_name(callee->function));
    else
        text_format(text,
                    "which is %s in the module %s, but the kernel is in the module %s. Build both with -rdc=true, "
                    "so that they become one.",
                    kernel_name(callee->function), source_of(module->library, callee->function),
                    source_of(caller->module->library, caller->entry->function));
}

static const struct allocation *allocation_before(uint64_t address)
{
    const struct allocation *before = NULL, *next;
    for (uint64_t at = address - MINIMUM(address, NEARBY_BYTES);
         at < address && (next = allocation_overlapping(at, address - at)); at = range_end(&next->range))
        before = next;
    return before;
}

static void describe_address(struct text *text, const struct task *task, uint64_t address)
{
    const struct allocation *allocation = allocation_overlapping(address, 1), *before = allocation_before(address);
    if (allocation && range_end(&allocation->range) - address < sizeof(uint64_t[4]) &&
        allocation->kind == MEMORY_REGISTERED)
        text_format(text, "That runs past the end of registered memory.");
    else if (allocation && allocation->device != task->context->device)
        text_format(text, "That is memory of device %d; enable peer access to it.", allocation->device->ordinal);
    else if (allocation)
        text_format(text, "This device has not been granted that access to it.");
    else if (address < PAGE_BYTES)
        text_format(text, "That comes from a null pointer.");
    else if (address >= IR_SHARED_WINDOW && address < IR_PARAMETER_WINDOW + UINT32_MAX)
        text_format(text, "That is outside its %s memory; check the index.",
                    address < IR_LOCAL_WINDOW ? "shared" : "local");
    else if (!zone_holds(host_zone(), address) && host_can_access((void *)(uintptr_t)address, 1, false))
        text_format(text, "That is the host's memory; pass a pointer from cudaMalloc or cudaMallocManaged.");
    else if (before)
        text_format(text, "That is %llu bytes past the end of an allocation of %llu, or memory that was freed.",
                    (unsigned long long)(address - range_end(&before->range)), (unsigned long long)before->range.size);
    else
        text_format(text, "No allocation is there; check the index, and that the memory was not freed.");
}

static void describe_access(struct text *text, const struct task *task, const struct fault *fault)
{
    text_format(text, " It %s %u bytes at %saddress %#llx. ", fault->write ? "wrote" : "read", fault->size,
                space_names[fault->space], (unsigned long long)fault->address);
    if (fault->kind == IR_FAULT_MISALIGNED_ADDRESS)
        text_format(text, "An access must be aligned to its size; check pointer casts.");
    else if (fault->kind == IR_FAULT_INVALID_ADDRESS_SPACE)
        text_format(text, "This instruction does not work on that kind of memory.");
    else if (fault->space == IR_GENERIC || fault->space == IR_GLOBAL)
        describe_address(text, task, fault->address);
    else
        text_format(text, "That is outside its %smemory; check the index.", space_names[fault->space]);
}

void kernel_report_fault(const struct task *task, const struct fault *fault)
{
    const struct function *function = task->work->kernel.function;
    CUresult status = faults[fault->kind].status;
    if (!context_fail(task->context, status))
        return;
    struct text text = {0};
    text_format(&text, "kernel %s %s", kernel_name(function->entry->function), faults[fault->kind].deed);
    if (fault->origin)
        ptx_describe_place(fault->origin, &text);
    if (fault->kind != IR_FAULT_OUT_OF_MEMORY)
        text_format(&text, ", in block (%u,%u,%u), thread (%u,%u,%u)", fault->block[0], fault->block[1],
                    fault->block[2], fault->thread[0], fault->thread[1], fault->thread[2]);
    text_format(&text, ".");
    if (fault->advice)
        text_format(&text, " %s", fault->advice);
    else if (fault->kind == IR_FAULT_INVALID_FUNCTION)
        describe_call(&text, function, fault->address);
    else if (fault->kind == IR_FAULT_STACK_OVERFLOW)
        text_format(&text, " Raise cudaLimitStackSize from %u, or recurse less deeply.", task->launch.stack_limit);
    else if (fault->kind == IR_FAULT_DEADLOCK)
        text_format(&text,
                    " Its threads wait for each other, and a GPU would hang; check that all reach each barrier.");
    else if (fault->kind == IR_FAULT_OUT_OF_MEMORY)
        text_format(&text, " The host ran out of memory or threads.");
    else if (fault->size)
        describe_access(&text, task, fault);
    driver_explain(status, "%s", text_string(&text));
    text_release(&text);
}
