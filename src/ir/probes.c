#include "ir/probes.h"

#include "ir/build.h"

void ir_probe_accesses(struct ir_program *program, void (*probe)(const struct ir_call *call))
{
    FOR_EACH (block, program->blocks) {
        __auto_type instructions = block->instructions;
        block->instructions = (__typeof__(instructions)){0};
        FOR_EACH (instruction, instructions) {
            if (ir_is(instruction, IR_ACCESSES)) {
                struct ir_builder builder = {.program = program, .block = block, .origin = instruction->origin};
                struct ir_probed_access *access = NEW(program->arena, struct ir_probed_access);
                *access = (struct ir_probed_access){instruction->operation, instruction->access};
                ir_routine(&builder, (struct ir_routine){.builtin = IR_PROBE, .probe = probe, .detail = access}, 1,
                           instruction->operands, NULL, NULL);
            }
            APPEND(program->arena, block->instructions, instruction);
        }
    }
}
