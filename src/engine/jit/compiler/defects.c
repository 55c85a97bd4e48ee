/* With AVX-512, LLVM may fuse bitwise logic, a load and a select into one masked vpternlog with the wrong truth table
 * (llvm-project issue 157929). A fence, which costs no instruction, keeps the logic apart from the select. */
#include "engine/jit/compiler/defects.h"

#include <llvm-c/Core.h>
#include <string.h>

#include "base/common.h"

static unsigned intrinsic(const char *name)
{
    return LLVMLookupIntrinsicID(name, strlen(name));
}

static bool may_become_logic(LLVMValueRef value)
{
    while (LLVMIsABitCastInst(value))
        value = LLVMGetOperand(value, 0);
    if (LLVMIsAIntrinsicInst(value))
        return LLVMGetIntrinsicID(LLVMGetCalledValue(value)) != intrinsic("llvm.fma");
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    return opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor || opcode == LLVMFNeg;
}

static void fence_arms(LLVMModuleRef module, LLVMBuilderRef builder, LLVMValueRef select)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMTypeRef type = LLVMTypeOf(select);
    if (LLVMGetTypeKind(type) != LLVMVectorTypeKind)
        return;
    LLVMTypeRef element = LLVMGetElementType(type);
    if (element == LLVMInt32TypeInContext(context))
        element = LLVMFloatTypeInContext(context);
    else if (element == LLVMInt64TypeInContext(context))
        element = LLVMDoubleTypeInContext(context);
    if (LLVMGetTypeKind(element) != LLVMFloatTypeKind && LLVMGetTypeKind(element) != LLVMDoubleTypeKind)
        return;
    LLVMTypeRef floats = LLVMVectorType(element, LLVMGetVectorSize(type));
    LLVMPositionBuilderBefore(builder, select);
    for (unsigned arm = 1; arm <= 2; arm++) {
        if (!may_become_logic(LLVMGetOperand(select, arm)))
            continue;
        LLVMValueRef fence = LLVMGetIntrinsicDeclaration(module, intrinsic("llvm.arithmetic.fence"), &floats, 1);
        LLVMValueRef value = LLVMBuildBitCast(builder, LLVMGetOperand(select, arm), floats, "");
        value = LLVMBuildCall2(builder, LLVMGlobalGetValueType(fence), fence, &value, 1, "");
        LLVMSetOperand(select, arm, LLVMBuildBitCast(builder, value, type, ""));
    }
}

void avoid_defects(LLVMModuleRef module)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block; block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef value = LLVMGetFirstInstruction(block); value; value = LLVMGetNextInstruction(value))
                if (LLVMIsASelectInst(value))
                    fence_arms(module, builder, value);
    LLVMDisposeBuilder(builder);
}
