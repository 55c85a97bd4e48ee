#include "engine/jit/native/cpu.h"

#include <elf.h>
#include <string.h>

#include "base/cpu.h"

#if defined(__x86_64__)
#include <cpuid.h>

const uint16_t cpu_machine = EM_X86_64;
static const uint8_t stub_code[] = {0xff, 0x25, STUB_ADDRESS_OFFSET - 6, 0, 0, 0}; /* jmp *address(%rip) */

void cpu_identify(struct text *identity)
{
    static const unsigned leaves[][2] = {{0, 0}, {1, 0}, {7, 0}, {7, 1}, {0xd, 1}, {0x80000001, 0}};
    for (size_t i = 0; i < COUNT_OF(leaves); i++) {
        unsigned words[4] = {0};
        __get_cpuid_count(leaves[i][0], leaves[i][1], &words[0], &words[1], &words[2], &words[3]);
        if (leaves[i][0] != 7)
            words[1] = 0; /* In the others it may tell which core we are on. */
        text_append(identity, (const char *)words, sizeof words);
    }
    cpu_list_missing_features(identity);
}

void cpu_list_missing_features(struct text *features)
{
#define REQUIRE(name, level) \
    text_format(features, "%s", __builtin_cpu_supports(name) && cpu_level() >= (level) ? "" : ",-" name)
    REQUIRE("avx", CPU_AVX2);
    REQUIRE("avxvnni", CPU_AVX2);
    REQUIRE("gfni", CPU_AVX2);
    REQUIRE("avx512f", CPU_AVX512);
#undef REQUIRE
}

#elif defined(__aarch64__)
#include <sys/auxv.h>

const uint16_t cpu_machine = EM_AARCH64;
static const uint32_t stub_code[] = {0x58000010 | STUB_ADDRESS_OFFSET / 4 << 5, 0xd61f0200}; /* ldr x16; br x16 */

void cpu_identify(struct text *identity)
{
    text_format(identity, "%lx %lx", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
}

void cpu_list_missing_features(struct text *features)
{
    text_format(features, "%s", getauxval(AT_HWCAP) & HWCAP_SVE ? "" : ",-sve");
}

#else
#error "cusim runs on x86-64 and AArch64"
#endif

void cpu_write_stub(char *stub, uint64_t address)
{
    memcpy(stub, stub_code, sizeof stub_code);
    memcpy(stub + STUB_ADDRESS_OFFSET, &address, sizeof address);
}

enum target { THE_SYMBOL, ITS_STUB, ITS_SLOT };
enum value { ABSOLUTE, RELATIVE, PAGES_AWAY, WITHIN_PAGE };

/* The value, less its `shift` low bits, goes into `bits` bits from bit `position`. The two CPUs' numbers differ. */
static const struct rule {
    uint32_t type;
    enum target target;
    enum value value;
    uint8_t shift, position, bits;
} rules[] = {
    {R_X86_64_64, THE_SYMBOL, ABSOLUTE, 0, 0, 64},
    {R_X86_64_PC32, THE_SYMBOL, RELATIVE, 0, 0, 32},
    {R_X86_64_PLT32, ITS_STUB, RELATIVE, 0, 0, 32},
    {R_X86_64_GOTPCREL, ITS_SLOT, RELATIVE, 0, 0, 32},
    {R_X86_64_GOTPCRELX, ITS_SLOT, RELATIVE, 0, 0, 32},
    {R_X86_64_REX_GOTPCRELX, ITS_SLOT, RELATIVE, 0, 0, 32},
    {R_AARCH64_ABS64, THE_SYMBOL, ABSOLUTE, 0, 0, 64},
    {R_AARCH64_PREL32, THE_SYMBOL, RELATIVE, 0, 0, 32},
    {R_AARCH64_CALL26, ITS_STUB, RELATIVE, 2, 0, 26},
    {R_AARCH64_JUMP26, ITS_STUB, RELATIVE, 2, 0, 26},
    {R_AARCH64_ADR_PREL_PG_HI21, THE_SYMBOL, PAGES_AWAY, 14, 5, 19},
    {R_AARCH64_ADR_GOT_PAGE, ITS_SLOT, PAGES_AWAY, 14, 5, 19},
    {R_AARCH64_ADD_ABS_LO12_NC, THE_SYMBOL, WITHIN_PAGE, 0, 10, 12},
    {R_AARCH64_LDST8_ABS_LO12_NC, THE_SYMBOL, WITHIN_PAGE, 0, 10, 12},
    {R_AARCH64_LDST16_ABS_LO12_NC, THE_SYMBOL, WITHIN_PAGE, 1, 10, 12},
    {R_AARCH64_LDST32_ABS_LO12_NC, THE_SYMBOL, WITHIN_PAGE, 2, 10, 12},
    {R_AARCH64_LDST64_ABS_LO12_NC, THE_SYMBOL, WITHIN_PAGE, 3, 10, 12},
    {R_AARCH64_LDST128_ABS_LO12_NC, THE_SYMBOL, WITHIN_PAGE, 4, 10, 12},
    {R_AARCH64_LD64_GOT_LO12_NC, ITS_SLOT, WITHIN_PAGE, 3, 10, 12},
};

static void insert(char *place, uint64_t value, unsigned position, unsigned bits)
{
    uint64_t word = 0, mask = UINT64_MAX >> (64 - bits) << position;
    size_t size = bits > 32 ? 8 : 4;
    memcpy(&word, place, size);
    word = (word & ~mask) | (value << position & mask);
    memcpy(place, &word, size);
}

static bool apply(const struct rule *rule, const struct relocation *relocation)
{
    enum { PAGE_BITS = 12, IN_PAGE = (1 << PAGE_BITS) - 1, LOW_PAGE_BITS_POSITION = 29 };
    if (rule->target == ITS_SLOT && !relocation->stub)
        return false;
    uint64_t place = (uintptr_t)relocation->place, value = relocation->symbol;
    if (rule->target != THE_SYMBOL && relocation->stub)
        value = relocation->stub + (rule->target == ITS_SLOT ? STUB_ADDRESS_OFFSET : 0);
    value += relocation->addend;
    switch (rule->value) {
    case ABSOLUTE: break;
    case RELATIVE: value -= place; break;
    case WITHIN_PAGE: value &= IN_PAGE; break;
    case PAGES_AWAY:
        value = (value & ~IN_PAGE) - (place & ~IN_PAGE);
        insert(relocation->place, value >> PAGE_BITS, LOW_PAGE_BITS_POSITION, rule->shift - PAGE_BITS);
        break;
    }
    insert(relocation->place, value >> rule->shift, rule->position, rule->bits);
    int64_t excess = (int64_t)value >> (rule->shift + rule->bits - 1);
    return rule->value == WITHIN_PAGE || excess == 0 || excess == -1;
}

bool cpu_relocate(const struct relocation *relocation)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].type == relocation->type)
            return apply(&rules[i], relocation);
    return false;
}
