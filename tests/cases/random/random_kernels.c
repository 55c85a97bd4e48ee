// Seeded random kernels that mix divergence, loops, calls, barriers, collectives and every kind of address. Each has one
// right answer whatever the order of threads. Arguments: the first seed and how many; PTX=1 prints the kernels instead.
#include <cuda.h>
#include <stdarg.h>
#include <stdbool.h>

#include "case.h"

enum { WORDS = 8, FLOATS = 4, INPUT_WORDS = 1 << 16, SLOTS = 16, BLOCKS = 3, MOST_THREADS = 512, DEEPEST = 3 };

static char text[1 << 20];
static size_t length;
static uint64_t state;
static unsigned labels, threads;

static unsigned below(unsigned limit)
{
    return (unsigned)(next_random(&state) % limit);
}

__attribute__((format(printf, 1, 2))) static void put(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    length += vsnprintf(text + length, sizeof text - length, format, arguments);
    va_end(arguments);
}

/* One of the choices between bars. */
static void put_choice(const char *choices, size_t size)
{
    unsigned count = 1;
    for (size_t index = 0; index < size; index++)
        count += choices[index] == '|';
    for (unsigned skipped = below(count); skipped; skipped--)
        choices = strchr(choices, '|') + 1;
    put("%.*s", (int)strcspn(choices, "|)"), choices);
}

/* In a pattern, (a|b) is a choice; W, F and D are random registers, X is any word, and K a small constant. */
static void expand(const char *pattern)
{
    static const char sources[] = "%x|%x|%y|%z|%lane|%thread|%global|%block|%argument|%turn0|%turn1|1|3|-1|16|31|255|2147483640";
    for (; *pattern; pattern++) {
        if (*pattern == '(') {
            size_t size = strcspn(pattern, ")");
            put_choice(pattern + 1, size);
            pattern += size;
        } else if (*pattern == 'X' && below(2)) {
            put_choice(sources, strlen(sources));
        } else if (*pattern == 'X' || *pattern == 'W') {
            put("%%w%u", below(WORDS));
        } else if (*pattern == 'F' || *pattern == 'D') {
            put("%%%c%u", *pattern == 'F' ? 'f' : 'd', below(FLOATS));
        } else if (*pattern == 'K') {
            put("%u", below(2) ? 1U << below(4) : below(9));
        } else {
            put("%c", *pattern);
        }
    }
    put("\n");
}

/* Leaves in %t an index below 16384: a linear one, or any. */
static void put_index(void)
{
    static const char *const patterns[] = {
        "mad.lo.u32 %t, (%x|%thread|%global|%lane|%y), K, K;",
        "mad.lo.u32 %t, %y, (%argument|16|17|64), %x;",
        "mad.lo.u32 %t, %x, (%argument|33), (%y|%block);",
        "mad.lo.u32 %t, %turn0, 64, (%thread|%x|0);",
        "sub.u32 %t, 2000, %thread;",
        "xor.b32 %t, %thread, K;",
        "shr.u32 %t, %thread, K;",
        "and.b32 %t, W, (1023|31|8191);",
    };
    expand(patterns[below(sizeof patterns / sizeof *patterns)]);
}

static void put_access(void)
{
    put_index();
    switch (below(7)) {
    case 0: expand("mad.wide.u32 %a, %t, 4, %input; ld.global(.u32|.u8|.s16|.nc.u32) W, [%a+(0|4|128)];"); break;
    case 1: expand("mad.wide.s32 %a, %t, 16, %input; ld(.global|).v4.u32 {W, %t, %u, %v}, [%a]; add.u32 W, %u, %v;"); break;
    case 2: expand("mad.wide.u32 %a, %t, 8, %input; ld.global.u64 %b, [%a]; mov.b64 {%t, W}, %b;"); break;
    case 3:
        expand("and.b32 %t, (%t|%turn0|%argument), 7; mad.wide.u32 %a, %t, 8, %frame; st.local(.u32|.u8|.u16) [%a+(0|4)], W;");
        expand("and.b32 %t, X, 7; mad.wide.u32 %a, %t, 8, %frame; cvta.local.u64 %b, %a;");
        expand("(ld.local.u64 %b, [%a]|ld.u64 %b, [%b]); mov.b64 {%t, %u}, %b; add.u32 W, %t, %u;");
        break;
    case 4: expand("and.b32 %t, %t, 63; mad.wide.u32 %a, %t, 4, %totals; red.global.add.u32 [%a], W;"); break;
    case 5: expand("mad.wide.u32 %a, %global, 16, %packed; (st.global.v4.u32 [%a], {%w0, %w1, %x, %w3}|st.global.u16 [%a+6], %w4|st.v2.u32 [%a+8], {%w5, %w6});"); break;
    default: {
        unsigned word = below(WORDS), slot = below(SLOTS); /* As arguments, their order would depend on the CPU. */
        put("mad.wide.u32 %%a, %%global, 4, %%output; st.global.u32 [%%a+%u], %%w%u;\n", slot * BLOCKS * MOST_THREADS * 4, word);
    }
    }
}

static void put_arithmetic(void)
{
    static const char *const patterns[] = {
        "(add|sub|mul.lo).u32 W, X, X;",
        "(add|sub).u32 W, W, X;",
        "mov.u32 W, X;",
        "mad.lo.u32 W, X, K, X;",
        "(and|or|xor).b32 W, X, X;",
        "(shl.b32|shr.u32|shr.s32) W, X, K;",
        "(shl.b32|shr.u32|shr.s32) W, W, X;",
        "(min|max|mul.hi).(u|s)32 W, X, X;",
        "and.b32 %t, X, 1023; add.u32 %t, %t, 1; (div|rem).(u|s)32 W, X, %t;",
        "mov.u32 %t, X; (popc|clz|brev).b32 W, %t;",
        "mov.u32 %t, X; (cvt.u64.u32|cvt.s64.s32) %a, %t; mul.lo.u64 %a, %a, 1000003; mov.b64 {%t, W}, %a;",
        "setp.(lt|ge|eq).(u|s)32 %p, W, X; selp.b32 W, X, X, %p;",
        "setp.lt.u32 %p, %thread, (32|64|5); @%p add.u32 W, X, X;",
        "mov.u32 %t, X; cvt.(rn|rz).f32.(s|u)32 F, %t;",
        "(add|sub|mul|div).(rn|rn|rm).f32 F, F, F;",
        "fma.(rn|rn|rm|rz).f32 F, F, F, F;",
        "(min|max).f32 F, F, F;",
        "(sqrt.rn.f32|cvt.rmi.f32.f32) F, F;",
        "cvt.rzi.(s|u)32.f32 W, F;",
        "add.rn.f32 %g, F, F; mov.b32 W, %g;",
        "cvt.f64.f32 D, F;",
        "(add|mul|div).rn.f64 D, D, D;",
        "cvt.rn.f32.f64 F, D;",
    };
    expand(patterns[below(sizeof patterns / sizeof *patterns)]);
}

static void put_collective(unsigned depth)
{
    put("mov.u32 %%m, %%members%u;\n", depth);
    switch (below(5)) {
    case 0: expand("setp.lt.u32 %p, W, X; vote.sync.ballot.b32 W, %p, %m;"); break;
    case 1: expand("redux.sync.(add.u32|min.s32|xor.b32) W, W, %m;"); break;
    case 2: expand("and.b32 %t, W, 3; match.any.sync.b32 W, %t, %m;"); break;
    default:
        /* A lane that is not a member has no value to give. */
        expand("(xor.b32 %u, %lane, 4|add.u32 %u, %lane, 1|mov.u32 %u, %argument|mov.u32 %u, %w2); and.b32 %u, %u, 31;");
        expand("shfl.sync.idx.b32 %t, W, %u, 31, %m; shr.u32 %u, %m, %u; and.b32 %u, %u, 1; mul.lo.u32 W, %t, %u;");
    }
}

static void put_exchange(void)
{
    expand("mad.lo.u32 %t, %thread, 4, %tile; st.shared.u32 [%t], W; barrier.sync 0;");
    put_index();
    put("setp.lt.u32 %%p, %%t, %u; mad.lo.u32 %%t, %%t, 4, %%tile;\n", threads);
    expand("@%p ld.shared.u32 W, [%t];");
    expand(below(3) ? "barrier.sync 0;" : "setp.lt.u32 %p, W, X; barrier.red.popc.u32 W, 0, %p;");
}

static void put_call(void)
{
    expand("{ .param .b32 first; .param .b32 second; .param .b32 result; and.b32 %t, X, 3;");
    expand("st.param.b32 [first], %t; st.param.b32 [second], W;");
    if (below(2))
        put("call (result), recur, (first, second);\n");
    else
        put("setp.lt.u32 %%p, %%t, 2; mov.u64 %%a, recur; mov.u64 %%b, mix; selp.b64 %%a, %%a, %%b, %%p;\n"
            "shape%u: .callprototype (.param .b32 _) _ (.param .b32 _, .param .b32 _);\n"
            "call (result), %%a, (first, second), shape%u;\n", labels, labels);
    labels++;
    expand("ld.param.b32 W, [result]; }");
}

/* `together`: the whole block is here, so that it may meet at a barrier. */
static void put_statements(unsigned depth, bool together, unsigned count);

static void put_condition(bool uniform)
{
    expand(uniform ? "add.u32 %t, %block, (%argument|1|2); and.b32 %t, %t, 1; setp.eq.u32 %p, %t, 0;"
           : below(2) ? "setp.(lt|gt).(u|s)32 %p, (%x|%y|%thread|%global|%lane), (1|7|31|32|63|100|%argument);"
                      : "and.b32 %t, W, (1|3|7); setp.(eq|ne).u32 %p, %t, 0;");
}

static void put_choice_of_two(unsigned depth, bool together) // NOLINT(misc-no-recursion)
{
    unsigned label = labels++;
    bool uniform = below(3) == 0;
    put_condition(uniform);
    put("vote.sync.ballot.b32 %%members%u, %%p, %%members%u; @!%%p bra other%u;\n", depth + 1, depth, label);
    put_statements(depth + 1, together && uniform, 1 + below(4));
    put("bra join%u;\nother%u: xor.b32 %%members%u, %%members%u, %%members%u;\n", label, label, depth + 1, depth + 1, depth);
    put_statements(depth + 1, together && uniform, below(3));
    put("join%u:\n", label);
}

static void put_loop(unsigned depth, bool together) // NOLINT(misc-no-recursion)
{
    unsigned label = labels++;
    bool uniform = below(2);
    expand(uniform ? "add.u32 %t, %block, (1|2|3);" : "and.b32 %t, (%w0|%w1|%x|%y|%global), 3;");
    put("mov.u32 %%limit%u, %%t; mov.u32 %%turn%u, 0; mov.u32 %%members%u, %%members%u;\nloop%u:\n", depth, depth, depth + 1, depth, label);
    put_statements(depth + 1, together && uniform, 1 + below(4));
    if (!uniform && below(2)) {
        put_condition(false);
        put("vote.sync.ballot.b32 %%members%u, !%%p, %%members%u; @%%p bra done%u;\n", depth + 1, depth + 1, label);
        put_statements(depth + 1, false, 1 + below(2));
    }
    put("add.u32 %%turn%u, %%turn%u, 1; setp.le.u32 %%p, %%turn%u, %%limit%u;\n", depth, depth, depth, depth);
    put("vote.sync.ballot.b32 %%members%u, %%p, %%members%u; @%%p bra loop%u;\ndone%u:\n", depth + 1, depth + 1, label, label);
}

/* A loop with two entries. */
static void put_tangle(void)
{
    unsigned label = labels++;
    expand("and.b32 %v, W, 7;");
    put_condition(false);
    put("@%%p bra right%u;\nleft%u:\n", label, label);
    put_arithmetic();
    put("right%u:\n", label);
    put_arithmetic();
    put("sub.s32 %%v, %%v, 2; setp.gt.s32 %%p, %%v, 0; @%%p bra left%u;\n", label);
}

static void put_statements(unsigned depth, bool together, unsigned count) // NOLINT(misc-no-recursion)
{
    while (count--) {
        unsigned kind = below(depth < DEEPEST ? 40 : 32);
        if (kind >= 36)
            put_loop(depth, together);
        else if (kind >= 32)
            put_choice_of_two(depth, together);
        else if (kind == 31 && below(3) == 0)
            put_call();
        else if (kind == 30)
            put_tangle();
        else if (kind >= 26 && together)
            put_exchange();
        else if (kind >= 23)
            put_collective(depth);
        else if (kind >= 15)
            put_access();
        else
            put_arithmetic();
    }
}

static const char prologue[] =
    ".version 8.0\n.target sm_80\n.address_size 64\n"
    ".func (.param .b32 result) mix(.param .b32 first, .param .b32 second) {\n"
    ".reg .b32 %r<2>; ld.param.b32 %r0, [first]; ld.param.b32 %r1, [second];\n"
    "mad.lo.u32 %r0, %r1, 77, %r0; st.param.b32 [result], %r0; ret; }\n"
    ".func (.param .b32 result) recur(.param .b32 first, .param .b32 second) {\n"
    ".reg .b32 %r<4>; .reg .pred %p; ld.param.b32 %r0, [first]; ld.param.b32 %r1, [second];\n"
    "setp.eq.u32 %p, %r0, 0; @%p bra leaf; sub.u32 %r2, %r0, 1; mul.lo.u32 %r3, %r1, 5;\n"
    "{ .param .b32 a; .param .b32 b; .param .b32 c; st.param.b32 [a], %r2; st.param.b32 [b], %r3;\n"
    "call (c), recur, (a, b); ld.param.b32 %r2, [c]; }\n"
    "mad.lo.u32 %r1, %r2, %r0, %r1;\nleaf: st.param.b32 [result], %r1; ret; }\n"
    ".visible .entry kernel(.param .u64 input, .param .u64 totals, .param .u32 argument) {\n"
    ".reg .b32 %w<8>, %turn<4>, %limit<4>, %members<5>, %x, %y, %z, %lane, %thread, %global, %block, %argument;\n"
    ".reg .b32 %tile, %t, %u, %v, %m; .reg .f32 %f<4>, %g; .reg .f64 %d<4>; .reg .pred %p;\n"
    ".reg .b64 %input, %totals, %output, %packed, %frame, %a, %b;\n"
    ".shared .align 4 .b32 tile[512]; .local .align 16 .b32 frame[16];\n"
    "ld.param.u64 %input, [input]; ld.param.u64 %totals, [totals]; ld.param.u32 %argument, [argument];\n"
    "mov.u32 %x, %tid.x; mov.u32 %y, %tid.y; mov.u32 %z, %tid.z; mov.u32 %lane, %laneid; mov.u32 %block, %ctaid.x;\n"
    "mov.u32 %t, %ntid.y; mad.lo.u32 %thread, %z, %t, %y; mov.u32 %t, %ntid.x; mad.lo.u32 %thread, %thread, %t, %x;\n"
    "mad.lo.u32 %global, %block, 512, %thread; mov.u32 %tile, tile; mov.u64 %frame, frame;\n"
    "add.u64 %packed, %totals, 256; add.u64 %output, %packed, 24576; mov.u32 %turn0, 0; mov.u32 %turn1, 0;\n";

static void write_kernel(void)
{
    length = labels = 0;
    put("%s", prologue);
    put("and.b32 %%t, %%thread, -32; sub.u32 %%t, %u, %%t; shl.b32 %%t, 1, %%t; sub.u32 %%members0, %%t, 1;\n", threads);
    for (unsigned index = 0; index < 16; index++)
        put("st.local.u32 [%%frame+%u], %u;\n", 4 * index, index);
    for (unsigned index = 0; index < WORDS; index++) {
        put("mov.u32 %%w%u, ", index);
        expand("(%x|%y|%thread|%global|%block|%argument|%lane|5);");
    }
    for (unsigned index = 0; index < FLOATS; index++)
        put("cvt.rn.f32.u32 %%f%u, %%w%u; cvt.rn.f64.u32 %%d%u, %%w%u;\n", index, index, index, index + FLOATS);
    put_statements(0, true, 6 + below(14));
    if (below(3) == 0) {
        put_condition(false);
        put("vote.sync.ballot.b32 %%members0, !%%p, %%members0; @%%p ret;\n");
        put_statements(0, false, 5);
    }
    put("mad.wide.u32 %%a, %%global, 4, %%output; ld.global.u32 %%t, [%%a];\n");
    for (unsigned index = 0; index < WORDS; index++)
        put("mad.lo.u32 %%t, %%t, 1000003, %%w%u;\n", index);
    for (unsigned index = 0; index < FLOATS; index++)
        put("cvt.rn.f32.f64 %%g, %%d%u; add.rn.f32 %%g, %%g, %%f%u; mov.b32 %%u, %%g; mad.lo.u32 %%t, %%t, 31, %%u;\n", index, index);
    put("st.global.u32 [%%a], %%t; ret; }\n");
}

int main(int count, char **arguments)
{
    static const unsigned shapes[][3] = {{256, 1, 1}, {128, 1, 1}, {32, 4, 1}, {16, 16, 1}, {8, 8, 2}, {100, 1, 1}, {64, 2, 1}, {5, 7, 3}, {48, 3, 1}, {24, 4, 1}, {7, 1, 1}, {4, 8, 4}};
    static uint32_t input[INPUT_WORDS], output[64 + (4 + SLOTS) * BLOCKS * MOST_THREADS];
    unsigned long first = count > 2 ? strtoul(arguments[1], NULL, 10) : 0, seeds = count > 2 ? strtoul(arguments[2], NULL, 10) : 48;
    CUcontext context;
    CUdeviceptr device_input, device_output;
    for (size_t index = 0; index < INPUT_WORDS; index++)
        input[index] = (uint32_t)next_random(&state);
    MUST(cuInit(0));
    MUST(cuCtxCreate(&context, NULL, 0, 0));
    MUST(cuMemAlloc(&device_input, sizeof input));
    MUST(cuMemAlloc(&device_output, sizeof output));
    MUST(cuMemcpyHtoD(device_input, input, sizeof input));
    for (unsigned long seed = first; seed < first + seeds; seed++) {
        state = seed;
        const unsigned *shape = shapes[below(sizeof shapes / sizeof *shapes)];
        unsigned argument = 1 + below(40);
        threads = shape[0] * shape[1] * shape[2];
        write_kernel();
        if (getenv("PTX")) {
            fputs(text, stdout);
            continue;
        }
        CUmodule module;
        CUfunction kernel;
        MUST(cuModuleLoadData(&module, text));
        MUST(cuModuleGetFunction(&kernel, module, "kernel"));
        MUST(cuMemsetD8(device_output, 0, sizeof output));
        MUST(cuLaunchKernel(kernel, BLOCKS, 1, 1, shape[0], shape[1], shape[2], 0, NULL, (void *[]){&device_input, &device_output, &argument}, NULL));
        MUST(cuMemcpyDtoH(output, device_output, sizeof output));
        MUST(cuModuleUnload(module));
        printf("seed %lu, block %ux%ux%u:", seed, shape[0], shape[1], shape[2]);
        print_hash("", output, sizeof output);
    }
}
