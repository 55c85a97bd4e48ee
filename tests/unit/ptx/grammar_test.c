#include <string.h>

#include "ptx/texts.h"
#include "unit.h"

static const struct ptx_instruction *instructions_of(const char *text)
{
    return body_of(LOAD(text), "k")->instructions.items;
}

static const struct ptx_instruction *first_with(const struct ptx_body *body, enum ptx_opcode opcode)
{
    const struct ptx_instruction *instruction = body->instructions.items;
    while (instruction->opcode != opcode)
        instruction++;
    return instruction;
}

TEST(constants_take_the_type_of_their_place)
{
    static const struct {
        const char *instruction;
        uint64_t bits;
    } cases[] = {
        {"mov.s32 r0, -1;", 0xffffffff},
        {"mov.b16 h0, -256;", 0xff00},
        {"mov.u32 r0, 0777 + 0b11 + 0x10U + WARP_SZ;", 511 + 3 + 16 + 32},
        {"mov.u32 r0, (3 + 4) * 5 - (1 << 4) | 64 & ~0;", 19 | 64},
        {"mov.u32 r0, 7 > 3 && !0 ? 100 / 7 : 2;", 14},
        {"mov.s64 d0, -7 / 2;", -3},
        {"mov.s64 d0, -8 >> 1;", -4},
        {"mov.u64 d0, (.u64)-8 >> 60;", 15},
        {"mov.u32 r0, -1 < 1U;", 0},
        {"mov.u32 r0, -7 % 5;", (uint64_t)-7 % 5},
        {"mov.u64 d0, (-9223372036854775807 - 1) / -1;", UINT64_C(1) << 63},
        {"mov.f32 f0, 0.1;", 0x3dcccccd},
        {"mov.f32 f0, .5e+1;", 0x40a00000},
        {"mov.f32 f0, 0F7FA00001;", 0x7fa00001},
        {"mov.f32 f0, 0d3FB999999999999A;", 0x3dcccccd},
        {"mov.f64 d0, -1.0 / 4.0;", 0xbfd0000000000000},
        {"mov.pred p0, -1;", 1},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct text text = {0};
        text_format(&text, MODULE KERNEL("%s"), cases[index].instruction);
        const struct ptx_operand *operand = &instructions_of(text.characters)->operands[1];
        assert_int_equal(operand->kind, PTX_OPERAND_IMMEDIATE);
        assert_int_equal(operand->value, cases[index].bits);
        text_release(&text);
    }
}

TEST(operands_get_the_types_of_the_form)
{
    const struct ptx_instruction *code = instructions_of(MODULE KERNEL(
        "mad.wide.s16 r0, h0, 3, r1; mov.b64 {r0, r1}, d0; ld.s8.global {r0}, [d1+-4]; shl.b64 d0, d0, 1;"));
    assert_int_equal(code[0].operands[0].type, PTX_TYPE_S32);
    assert_int_equal(code[0].operands[2].type, PTX_TYPE_S16);
    assert_int_equal(code[1].operands[0].elements[1].type, PTX_TYPE_B32);
    assert_int_equal(code[2].operands[0].kind, PTX_OPERAND_REGISTER);
    assert_int_equal(code[2].operands[0].type, PTX_TYPE_S8);
    assert_int_equal(code[2].operands[1].value, -4);
    assert_true(ptx_has(&code[2], PTX_MOD_GLOBAL));
    assert_int_equal(code[3].operands[2].type, PTX_TYPE_U32);
}

TEST(only_registers_in_use_are_numbered)
{
    const struct ptx_body *body =
        body_of(LOAD(MODULE KERNEL(".reg .f64 x<4000000000>; add.f64 x3999999999, x7, x7;")), "k");
    assert_int_equal(body->registers.count, 2);
    assert_int_equal(body->registers.items[1], PTX_TYPE_F64);
    assert_int_equal(body->instructions.items->operands[2].index, 1);
}

TEST(inner_scopes_hide_names_and_labels)
{
    const struct ptx_instruction *code =
        instructions_of(MODULE KERNEL("skip: add.u32 r1, r5, 0;"
                                      "{ .reg .u32 r<2>; add.u32 r1, r5, 0; bra skip; skip: }"
                                      "add.u32 r1, r5, 0; { bra skip; }"));
    assert_int_not_equal(code[1].operands[0].index, code[0].operands[0].index);
    assert_int_equal(code[1].operands[1].index, code[0].operands[1].index);
    assert_int_equal(code[3].operands[0].index, code[0].operands[0].index);
    assert_int_equal(code[2].operands[0].index, 3);
    assert_int_equal(code[4].operands[0].index, 0);
}

TEST(vectors_become_their_elements)
{
    const struct ptx_instruction *code = instructions_of(
        MODULE KERNEL(".reg .v4 .u32 v; mov.v4.u32 v, %ntid; add.u32 r0, v.z, v.a; mov.u32 r0, %envreg12;"));
    assert_int_equal(code[0].operands[1].elements[2].index, PTX_SPECIAL_NTID);
    assert_int_equal(code[0].operands[1].elements[2].value, 2);
    assert_int_equal(code[1].operands[1].index, code[0].operands[0].elements[2].index);
    assert_int_equal(code[1].operands[2].index, code[0].operands[0].elements[3].index);
    assert_int_equal(code[2].operands[1].index, PTX_SPECIAL_ENVREG);
    assert_int_equal(code[2].operands[1].value, 12);
}

TEST(array_elements_become_addresses)
{
    const struct ptx_instruction *code = instructions_of(
        MODULE ".shared .u64 a[9];" KERNEL("mov.u64 d0, a[2]; ld.shared.u64 d0, a[3]; ld.u64 d0, a[r0+1];"));
    assert_int_equal(code[0].operands[1].value, 16);
    assert_int_equal(code[1].operands[1].kind, PTX_OPERAND_ADDRESS);
    assert_int_equal(code[1].operands[1].value, 24);
    assert_string_equal(code[2].spelling, "cvta.shared.u64");
    assert_int_equal(code[2].operands[1].value, 8);
    assert_string_equal(code[3].spelling, "mad.wide.s32");
    assert_int_equal(code[3].operands[2].value, 8);
    assert_int_equal(code[4].operands[1].elements->index, code[3].operands[0].index);
}

TEST(initializers_give_bytes_and_relocations)
{
    const struct ptx_module *module = LOAD(varied_module);
    const struct ptx_symbol *weights = ptx_find(module, "weights"), *pointers = ptx_find(module, "pointers");
    assert_int_equal(weights->size, 32);
    assert_int_equal(weights->initializer_size, 24);
    assert_memory_equal(weights->initializer, ((double[]){1.5, -2000, 1}), 24);
    assert_true(pointers->is_managed);
    assert_memory_equal(pointers->initializer, ((int64_t[]){0, 0, -1}), 24);
    struct ptx_relocation into_weights = pointers->relocations.items[1];
    assert_ptr_equal(into_weights.target, weights);
    assert_true(into_weights.generic && into_weights.offset == 8 && into_weights.addend == 8 && into_weights.size == 8);
    const struct ptx_symbol *bytes = ptx_find(module, "bytes");
    assert_true(bytes->relocations.items->first_byte == 1 && bytes->relocations.items->size == 1);
    assert_int_equal(bytes->initializer[1], 5);
}

TEST(signatures_and_directives_are_kept)
{
    const struct ptx_module *module = LOAD(varied_module);
    assert_true(module->version == 87 && module->target.architecture == 90 && module->target.variant == 'a');
    const struct ptx_function *kernel = ptx_find(module, "k")->function, *twice = ptx_find(module, "twice")->function;
    assert_int_equal(kernel->parameters.items[0]->alignment, 8);
    assert_int_equal(kernel->parameters.items[1]->offset, 8);
    assert_int_equal(kernel->parameter_size, 20);
    assert_memory_equal(kernel->maximum_threads, ((uint32_t[]){128, 2, 1}), sizeof kernel->maximum_threads);
    assert_int_equal(kernel->minimum_blocks, 2);
    assert_int_equal(twice->parameters.items[0]->first_register, 2);
    assert_int_equal(body_of(module, "twice")->instructions.items->operands[1].index, 2);
    assert_ptr_equal(ptx_find(module, "again"), twice->symbol);
}

TEST(branches_calls_and_locations_are_resolved)
{
    const struct ptx_body *body = body_of(LOAD(varied_module), "k");
    const struct ptx_operand *targets = &first_with(body, PTX_OP_BRX)->operands[1];
    assert_int_equal(body->instructions.items[targets->elements[0].index].opcode, PTX_OP_SETP);
    assert_int_equal(body->instructions.items[targets->elements[1].index].opcode, PTX_OP_RET);
    assert_true(first_with(body, PTX_OP_BRA)->guard->negated);
    const struct ptx_instruction *call = first_with(body, PTX_OP_CALL);
    assert_true(call->operands[1].symbol->is_external);
    assert_int_equal(call->operands[2].element_count, 2);
    assert_string_equal(first_with(body, PTX_OP_VMAD)->operands[1].selector, "b1");
    assert_int_equal(call->line, 27);
    assert_string_equal(call->location->file, "caf\xc3\xa9/\"k\".cu");
    assert_int_equal(call->location->line, 2);
    assert_int_equal(call->location->inlined_at->line, 10);
}

TEST(other_compilers_habits_are_accepted)
{
    LOAD(HEADER("8.0", "sm_80") "# 1 \"kernel.ptx\"\n.common .global .align 8 .u64 environment;\n.file 1 \"/src\" "
                                "\"k.py\"\n" KERNEL(
                                    "$L__func_begin0:\r\n@p1 ld.global.b16 { h1 }, [ d1 + 0 ];\r\n "
                                    "atom.global.gpu.acq_rel.add.f32 r0, [ d1 + 0 ], r1;"
                                    "ld .global\n.u32 r0, [d0]; mov.b32 r0, 0f3F800000; bar.sync.sync 0; .loc 9 1 1\n"
                                    "{ .extern .func late(); } add.u32 r0, r1+4, r2;"));
    LOAD(HEADER("6.3", "sm_75") KERNEL("shfl.down.b32 r0, r0, 1, 31;"));
    LOAD(HEADER("8.8", "sm_61") KERNEL("vote.ballot.b32 r0, p0;"));
}

TEST(code_for_sm_1x_gains_the_modifiers_that_it_implies)
{
    const struct ptx_instruction *code = instructions_of(".version 1.4\n.target sm_13\n" KERNEL(
        "mad.f32 f0, f1, f2, f3; add.f32 f0, f1, f2; mov.f32 f0, f1; mad.f64 d0, d1, d2, d3; rcp.rn.f64 d0, d1;"));
    assert_string_equal(code[0].spelling, "mad.f32.rn.ftz");
    assert_string_equal(code[1].spelling, "add.f32.ftz");
    assert_string_equal(code[2].spelling, "mov.f32");
    assert_string_equal(code[3].spelling, "mad.f64.rn");
    assert_string_equal(code[4].spelling, "rcp.rn.f64");
    code = instructions_of(".version 1.3\n.target sm_10, map_f64_to_f32\n" KERNEL("div.f32 f0, f1, f2;"));
    assert_string_equal(code[0].spelling, "div.f32.approx.ftz");
}

TEST(what_a_later_version_adds_is_unknown)
{
    const struct ptx_module *module =
        LOAD(HEADER("9.12", "sm_130f") KERNEL("frob.x {r0, r1}, [d0]; add.future.s32 r0, r0, r0; mov.u32 r0, %future.x;"
                                              "add.s32 r0, r0, r0, r0; ret;") ".entry other() .future 1, 2 { ret; }");
    const struct ptx_instruction *code = body_of(module, "k")->instructions.items;
    assert_mentions(code[0].unknown, "frob.x");
    assert_mentions(code[1].unknown, ".future");
    assert_mentions(code[2].unknown, "%future");
    assert_mentions(code[3].unknown, "operands");
    assert_null(code[4].unknown);
    assert_mentions(body_of(module, "other")->instructions.items->unknown, ".future");
}

TEST(a_lazy_body_fails_only_when_it_is_asked_for)
{
    const char *text = MODULE KERNEL(".shared .u32 inner; nonsense;") ".entry good() { ret; }";
    assert_int_equal(try_loading((const char *[]){text, NULL}, true), PTX_OK);
    assert_non_null(ptx_find(loaded_module(), "inner"));
    assert_non_null(body_of(loaded_module(), "good"));
    assert_string_equal(loading_log(), "");
    assert_null(body_of(loaded_module(), "k"));
    assert_string_equal(loading_log(), "a.ptx:6:21: error: unknown instruction 'nonsense'\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_take_the_type_of_their_place),
        cmocka_unit_test(operands_get_the_types_of_the_form),
        cmocka_unit_test(only_registers_in_use_are_numbered),
        cmocka_unit_test(inner_scopes_hide_names_and_labels),
        cmocka_unit_test(vectors_become_their_elements),
        cmocka_unit_test(array_elements_become_addresses),
        cmocka_unit_test(initializers_give_bytes_and_relocations),
        cmocka_unit_test(signatures_and_directives_are_kept),
        cmocka_unit_test(branches_calls_and_locations_are_resolved),
        cmocka_unit_test(other_compilers_habits_are_accepted),
        cmocka_unit_test(code_for_sm_1x_gains_the_modifiers_that_it_implies),
        cmocka_unit_test(what_a_later_version_adds_is_unknown),
        cmocka_unit_test(a_lazy_body_fails_only_when_it_is_asked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
