#include "ptx/texts.h"

#include <string.h>

#include "unit.h"

const char varied_module[] = "// A comment\n" HEADER(
    "8.7",
    "sm_90a, debug") ".extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 arguments);\n"
                     ".func (.reg .v2 .f32 sum) twice(.reg .f32 x);\n"
                     ".func (.reg .v2 .f32 sum) again(.reg .f32 x);\n"
                     ".extern .shared .align 16 .b8 dynamic[];\n"
                     ".global .texref picture = {width = 4, filter_mode = nearest};\n"
                     ".const .align 8 .f64 weights[][2] = {{1.5, -2e3}, {0d3FF0000000000000}};\n"
                     ".global .attribute(.managed) .u64 pointers[3] = {twice, generic(weights) + 8, (1 << 4) * 3 % 5 ? "
                     "~0 : 2};\n"
                     ".weak .global .u8 bytes[2] = {0xff00(generic(pointers)), 0xff(0b101)};\n"
                     ".func (.reg .v2 .f32 sum) twice(.reg .f32 x) { add.f32 sum.x, x, x; mov.f32 sum.y, 0f3F800000; "
                     "ret; }\n"
                     ".alias again, twice;\n"
                     ".visible .entry k(.param .u64 .ptr .global .align 4 out, .param .align 8 .b8 blob[12])\n"
                     ".maxntid 128, 2 .minnctapersm 2 .pragma \"nounroll\";\n"
                     "{\n"
                     "    .reg .b32 %r<9>; .reg .b64 %rd<4>; .reg .pred %p<2>; .reg .v2 .f32 pair; .reg .f32 f;\n"
                     "    .local .align 4 .b8 depot[16];\n"
                     "    .shared .align 4 .u32 tile[4][8];\n"
                     "    .loc 1 10 3\n"
                     "    ld.param.u64 %rd1, [out]; mov.u32 %r1, %tid.x; /* } */ mov.b64 {%r2, _}, %rd1;\n"
                     "    .loc 1 2 5, function_name $name+4, inlined_at 1 10 3\n"
                     "    ld.shared::cta.v2.u32 {%r3, %r4}, [tile+8]; ld.shared.u32 %r5, tile[%r1+1]; st.local.u32 "
                     "[depot+-0], 7;\n"
                     "again: setp.lt.and.s32 %p0|%p1, %r1, -1, !%p1; @!%p0 bra.uni again;\n"
                     "    table: .branchtargets again, done; brx.idx %r1, table;\n"
                     "    { .param .b64 a; .param .b32 n; st.param.b64 [a], 0; call.uni (n), vprintf, (a, %rd1); }\n"
                     "    shape: .callprototype (.reg .v2 .f32 _) _ (.reg .f32 _);\n"
                     "    ld.global.u64 %rd2, pointers[0]; call (pair), %rd2, (1.0), shape;\n"
                     "    vmad.s32.u32.s32.sat %r6, -%r1.b1, %r2.h0, %r3; mov.u32 %r7, dynamic;\n"
                     "    tex.2d.v4.u32.f32 {%r1, %r2, %r3, %r4}|%p0, [picture, {f, 0.5}];\n"
                     "    mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r1, %r2}, {%r3, %r4}, {%r5}, {%r6, 0};\n"
                     "done: ret;\n"
                     "}\n"
                     ".file 1 \"caf\\303\\251/\\\"k\\\".cu\", 1700000000, 512\n"
                     ".section .debug_str { $name: .b8 107, 0 .b32 .debug_abbrev+4 }\n"
                     ".section .debug_loc { }\n";

static struct ptx_module *last_module;
static struct text last_log;

enum ptx_status try_loading(const char *const *texts, bool lazy)
{
    static const char *const names[] = {"a.ptx", "b.ptx", "c.ptx", "d.ptx"};
    struct ptx_source units[COUNT_OF(names)];
    size_t count = 0;
    for (; texts[count]; count++)
        units[count] = (struct ptx_source){.name = names[count], .text = texts[count], .length = strlen(texts[count])};
    ptx_release(last_module);
    text_release(&last_log);
    return ptx_load(units, count, lazy, &last_module, &last_log);
}

const struct ptx_module *load_all(const char *const *texts)
{
    if (try_loading(texts, false))
        fail_msg("%s", loading_log());
    return last_module;
}

const struct ptx_module *loaded_module(void)
{
    return last_module;
}

const char *loading_log(void)
{
    return text_string(&last_log);
}

void assert_mentions(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text);
}

const struct ptx_body *body_of(const struct ptx_module *module, const char *name)
{
    return ptx_body(module, ptx_find(module, name)->function, &last_log);
}

struct question {
    const struct ptx_module *module;
    const struct ptx_function *kernel;
    struct ptx_usage *usage;
};

static struct arena usage_arena;

static void ask_usage(void *data)
{
    struct question *question = data;
    *question->usage = ptx_usage(&usage_arena, question->module, question->kernel, &last_log);
}

bool find_usage(const struct ptx_module *module, const struct ptx_function *kernel, struct ptx_usage *usage)
{
    arena_release(&usage_arena);
    return arena_try(&usage_arena, ask_usage, &(struct question){module, kernel, usage}) == ARENA_DONE;
}
