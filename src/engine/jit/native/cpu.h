/* What is particular to the host's kind of CPU. */
#pragma once
#include "base/text.h"

enum { STUB_SIZE = 32, STUB_ADDRESS_OFFSET = 16 };

extern const uint16_t cpu_machine; /* As ELF numbers it. */

/* Appends bytes that differ between CPUs for which LLVM would write different code. */
void cpu_identify(struct text *identity);
/* Appends ",-NAME" for each feature that is above cpu_level(), or that Valgrind hides from this process. */
void cpu_list_missing_features(struct text *features);

/* Code that jumps to `address`, which it keeps at STUB_ADDRESS_OFFSET. */
void cpu_write_stub(char *stub, uint64_t address);

struct relocation {
    uint32_t type;
    char *place;
    uint64_t symbol, stub; /* Addresses. A symbol that is local to the object has no stub. */
    int64_t addend;
};

/* False if the type is unknown or the target is out of reach. Writes at most 8 bytes. */
bool cpu_relocate(const struct relocation *relocation);
