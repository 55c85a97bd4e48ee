#include <elf.h>
#include <string.h>

#include "engine/jit/native/cpu.h"
#include "unit.h"

static _Alignas(4096) char page[4096];

/* The instruction is at byte 8 of its page, and the symbol's stub at byte 0x40. 0 if it is refused. */
static uint32_t patch(uint32_t type, uint32_t instruction, int64_t symbol_from_page, int64_t addend, bool has_stub)
{
    uint64_t base = (uintptr_t)page;
    memcpy(page + 8, &instruction, sizeof instruction);
    if (!cpu_relocate(
            &(struct relocation){type, page + 8, base + symbol_from_page, has_stub ? base + 0x40 : 0, addend}))
        return 0;
    memcpy(&instruction, page + 8, sizeof instruction);
    return instruction;
}

TEST(x86_64)
{
    assert_int_equal(patch(R_X86_64_PC32, 0, 0x100, -4, false), 0xf4);
    assert_int_equal(patch(R_X86_64_PLT32, 0, INT64_C(1) << 40, -4, true), 0x34);
    assert_int_equal(patch(R_X86_64_REX_GOTPCRELX, 0, INT64_C(1) << 40, -4, true), 0x34 + STUB_ADDRESS_OFFSET);
    assert_int_equal(patch(R_X86_64_PC32, 0, INT64_C(1) << 40, 0, false), 0);
    assert_int_equal(patch(R_X86_64_TPOFF32, 0, 0x100, 0, false), 0);
}

TEST(aarch64)
{
    assert_int_equal(patch(R_AARCH64_CALL26, 0x94000000, 0, 0, false), 0x97fffffe);                   /* bl -8 */
    assert_int_equal(patch(R_AARCH64_CALL26, 0x94000000, 1 << 28, 0, false), 0);                      /* Too far. */
    assert_int_equal(patch(R_AARCH64_JUMP26, 0x14000000, 1 << 28, 0, true), 0x1400000e);              /* b 56 */
    assert_int_equal(patch(R_AARCH64_ADR_PREL_PG_HI21, 0x90000008, 0x5010, 0, false), 0xb0000028);    /* adrp 0x5000 */
    assert_int_equal(patch(R_AARCH64_ADR_PREL_PG_HI21, 0x90000008, -16, 0, false), 0xf0ffffe8);       /* adrp -0x1000 */
    assert_int_equal(patch(R_AARCH64_ADD_ABS_LO12_NC, 0x91000108, 0x5f00, 16, false), 0x913c4108);    /* add 0xf10 */
    assert_int_equal(patch(R_AARCH64_LDST128_ABS_LO12_NC, 0x3dc00100, 0x5f10, 0, false), 0x3dc3c500); /* ldr q0 */
    assert_int_equal(patch(R_AARCH64_LD64_GOT_LO12_NC, 0xf9400108, 0, 0, true), 0xf9402908);          /* ldr 0x50 */
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(x86_64), cmocka_unit_test(aarch64)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
